#nullable enable
using System;
using System.IO;
using System.Linq;
using System.Net.Http;

namespace Ergo
{
    /// <summary>The way to a server: its address, its token, and one connection for all of a client's calls and worlds.</summary>
    internal sealed class Connection : IDisposable
    {
        public const string Service = "/ergo.v1.ArbiterService/";

        private readonly object gate = new object();
        private readonly Uri root;
        private readonly string? token;
        private readonly Func<HttpMessageInvoker> newInvoker;
        private Channel? present;
        private bool disposed;

        public Connection(string address, string? token, HttpMessageHandler? handler)
            : this(address, token, () => new HttpMessageInvoker(handler ?? DefaultHandler(address, token), disposeHandler: handler == null))
        {
            HasGamesHandler = handler != null;
        }

        public Connection(string address, string? token, Func<HttpMessageInvoker> newInvoker)
        {
            string url = address.Contains("://") ? address : "http://" + address;
            if (!Uri.TryCreate(url, UriKind.Absolute, out Uri? parsed) || (parsed.Scheme != "http" && parsed.Scheme != "https"))
            {
                throw ErgoException.Mistake($"\"{address}\" is not host:port, http://host:port or https://host:port");
            }
            this.token = string.IsNullOrWhiteSpace(token) ? null : token.Trim();
            if (this.token != null && this.token.Any(letter => letter < ' ' || letter > '~'))
            {
                throw ErgoException.Mistake("the token holds a character that a header cannot");
            }
            (Address, root, this.newInvoker) = (address, parsed, newInvoker);
        }

        public string Address { get; }

        public bool HasGamesHandler { get; }

        /// <summary>The channel for one call, which gives it back when it ends.</summary>
        public Channel Borrow()
        {
            lock (gate)
            {
                present ??= new Channel(newInvoker());
                present.Calls++;
                return present;
            }
        }

        public void GiveBack(Channel channel)
        {
            lock (gate)
            {
                channel.Calls--;
                DropIfUnwanted(channel);
            }
        }

        /// <summary>
        /// Later calls get a new connection, for which a balancer may pick another replica, unless the handler is the game's.
        /// Many worlds that see one break still share one.
        /// </summary>
        public void Distrust(Channel channel)
        {
            lock (gate)
            {
                if (present == channel)
                {
                    present = null;
                    DropIfUnwanted(channel);
                }
            }
        }

        public HttpRequestMessage Request(string method, HttpContent body)
        {
            var request = new HttpRequestMessage(HttpMethod.Post, new Uri(root, method)) { Version = new Version(2, 0), Content = body };
#if NET5_0_OR_GREATER
            // Without it, plain text falls back to HTTP/1.1.
            request.VersionPolicy = HttpVersionPolicy.RequestVersionExact;
#endif
            request.Headers.TryAddWithoutValidation("te", "trailers");
            if (token != null)
            {
                request.Headers.TryAddWithoutValidation("authorization", "Bearer " + token);
            }
            return request;
        }

        /// <summary>Transport errors wrap the one useful sentence in layers that say nothing.</summary>
        public ErgoException Describe(Exception error) => error is InvalidDataException
            ? new ErgoException(ErrorKind.Ended, error.Message, error)
            : Unreachable(error.GetBaseException().Message, error);

        public ErgoException Unreachable(string cause, Exception inner) =>
            new ErgoException(ErrorKind.Unreachable, $"cannot reach the server at {Address}: {cause}", inner);

        public ErgoException Silent() => new ErgoException(ErrorKind.Timeout, $"the server at {Address} has not answered in time");

        /// <summary>Open worlds go on, so from now on a channel lasts only as long as its calls.</summary>
        public void Dispose()
        {
            lock (gate)
            {
                disposed = true;
                if (present != null)
                {
                    DropIfUnwanted(present);
                }
            }
        }

        private void DropIfUnwanted(Channel channel)
        {
            if (channel.Calls == 0 && (disposed || channel != present))
            {
                present = channel == present ? null : present;
                channel.Invoker.Dispose();
            }
        }

        private static HttpMessageHandler DefaultHandler(string address, string? token) =>
#if NET5_0_OR_GREATER
            new SocketsHttpHandler
            {
                UseProxy = false,
                UseCookies = false,
                AllowAutoRedirect = false,
                ConnectTimeout = TimeSpan.FromSeconds(5),
                KeepAlivePingDelay = TimeSpan.FromSeconds(10),
                KeepAlivePingTimeout = TimeSpan.FromSeconds(10),
                KeepAlivePingPolicy = HttpKeepAlivePingPolicy.WithActiveRequests,
                // Only when a proxy allows one connection fewer streams than there are worlds.
                EnableMultipleHttp2Connections = true,
                InitialHttp2StreamWindowSize = 8 << 20,
            };
#else
            new NativeHandler(address, new NativeOptions { Token = token });
#endif

        public sealed class Channel
        {
            public Channel(HttpMessageInvoker invoker) => Invoker = invoker;

            public HttpMessageInvoker Invoker { get; }

            public int Calls { get; set; }
        }
    }
}

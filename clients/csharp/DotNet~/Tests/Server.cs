using System;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Net.Http;
using System.Net.NetworkInformation;
using System.Threading;
using System.Threading.Tasks;
using Ergo;

/// <summary>A real server on loopback, which can be killed and started again.</summary>
internal sealed class Server : IDisposable
{
    private readonly DirectoryInfo data = Directory.CreateTempSubdirectory("ergo-csharp");
    private readonly PlainHttp2 handler = new();
    private readonly string[] settings;
    private Process? process;

    public Server(params string[] settings)
    {
        this.settings = settings;
        Start();
    }

    public static string Binary { get; set; } = "";

    public string Address { get; private set; } = "127.0.0.1:0";

    public int Connections => IPGlobalProperties.GetIPGlobalProperties().GetActiveTcpConnections()
        .Count(it => it.State == TcpState.Established && $"{it.LocalEndPoint}" == Address);

    public ErgoClient Connect(string? token = null) => ErgoClient.ConnectAsync(Address, token, handler).Get();

    public void Start()
    {
        string[] arguments = { "serve", "--until-stdin-ends", $"--listen={Address}", "--http=127.0.0.1:0", $"--data-dir={data}", "--set=log=error" };
        var start = new ProcessStartInfo(Binary, arguments) { RedirectStandardInput = true, RedirectStandardOutput = true };
        Array.ForEach(settings, setting => start.ArgumentList.Add($"--set={setting}"));
        process = Process.Start(start)!;
        Address = process.StandardOutput.ReadLine()?["gRPC: ".Length..] ?? throw new Exception("the server did not start");
    }

    /// <summary>It stores its worlds first.</summary>
    public void Stop()
    {
        process!.StandardInput.Close();
        process.WaitForExit();
        Kill();
    }

    public void Kill()
    {
        process?.Kill();
        process?.WaitForExit();
        process?.Dispose();
        process = null;
    }

    public void Dispose()
    {
        Kill();
        handler.Dispose();
        data.Delete(recursive: true);
    }

    /// <summary>Does for these tests what Http2Only does in Unity.</summary>
    public sealed class PlainHttp2 : DelegatingHandler
    {
        public PlainHttp2() : base(new SocketsHttpHandler { UseProxy = false })
        {
        }

        public HttpVersionPolicy Policy { get; init; } = HttpVersionPolicy.RequestVersionExact;

        protected override Task<HttpResponseMessage> SendAsync(HttpRequestMessage request, CancellationToken cancellation)
        {
            request.VersionPolicy = Policy;
            return base.SendAsync(request, cancellation);
        }
    }
}

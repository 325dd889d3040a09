#nullable enable
using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Ergo
{
    /// <summary>The message-level functions of ergo.h. Every argument is blittable, and nothing calls back, which suits IL2CPP.</summary>
    internal static class Native
    {
#if ERGO_STATIC_LIBRARY
        private const string Library = "__Internal";
#else
        private const string Library = "ergo_c";
#endif
        private const int Ok = 0, Mistake = 1, Unreachable = 2, Refused = 3;

        public static NativeHandle Embed(EmbedOptions options)
        {
            var settings = new ErgoEmbedOptions
            {
                Size = (UIntPtr)Marshal.SizeOf<ErgoEmbedOptions>(),
                WatchPlans = Marshal.StringToCoTaskMemUTF8(options.WatchPlans),
                Inspector = Marshal.StringToCoTaskMemUTF8(options.Inspector),
                MaxAgents = (UIntPtr)options.MaxAgents,
            };
            try
            {
                Require(ergo_embed(ref settings, out ulong client));
                return new NativeHandle(client);
            }
            catch (Exception error) when (IsNotLoaded(error))
            {
                throw NotLoaded("running in-process", error);
            }
            finally
            {
                Marshal.FreeCoTaskMem(settings.WatchPlans);
                Marshal.FreeCoTaskMem(settings.Inspector);
            }
        }

        public static string InspectorUrl(NativeHandle client)
        {
            Require(ergo_inspector_url(client.Value, out ErgoBytes url), client);
            return Encoding.UTF8.GetString(Take(url));
        }

        /// <summary>The request has its gRPC prefix, which is left out here.</summary>
        public static byte[] Call(NativeHandle client, string method, ReadOnlyMemory<byte> request)
        {
            ReadOnlySpan<byte> message = request.Span.Slice(Writer.PrefixBytes);
            byte[] name = Encoding.UTF8.GetBytes(method + "\0");
            Require(ergo_call(client.Value, ref name[0], ref MemoryMarshal.GetReference(message), (UIntPtr)message.Length, out ErgoBytes response), client);
            return Take(response);
        }

        public static NativeHandle BeginRun(NativeHandle client)
        {
            Require(ergo_run_begin(client.Value, out ulong run), client);
            return new NativeHandle(run, keptAlive: client);
        }

        /// <summary>The request is as for <see cref="Call"/>.</summary>
        public static void Answer(NativeHandle run, ReadOnlyMemory<byte> request, ErgoBytes[] lent, int lentCount, Growable<byte> reply)
        {
            ReadOnlySpan<byte> message = request.Span.Slice(Writer.PrefixBytes);
            Require(ergo_run_answer(
                run.Value, ref MemoryMarshal.GetReference(message), (UIntPtr)message.Length, lent, (UIntPtr)lentCount, out ErgoBytes response));
            reply.Resize(checked((int)response.Length));
            Marshal.Copy(response.Data, reply.Items, 0, reply.Count);
            // The response is the run's memory.
            GC.KeepAlive(run);
        }

        public static NativeHandle OpenChannel(string address, NativeOptions options)
        {
            IntPtr[] texts = Array.ConvertAll(
                new[] { address, options.Token, options.CaCertificate, options.ClientCertificate, options.ClientKey }, Marshal.StringToCoTaskMemUTF8);
            var settings = new ErgoConnectOptions
            {
                Size = (UIntPtr)Marshal.SizeOf<ErgoConnectOptions>(),
                Token = texts[1],
                CaCertificate = texts[2],
                ClientCertificate = texts[3],
                ClientKey = texts[4],
            };
            try
            {
                Require(ergo_channel_open(texts[0], ref settings, out ulong channel));
                return new NativeHandle(channel);
            }
            catch (Exception error) when (IsNotLoaded(error))
            {
                throw NotLoaded("with no handler that speaks HTTP/2, reaching a server", error);
            }
            finally
            {
                Array.ForEach(texts, Marshal.FreeCoTaskMem);
            }
        }

        public static NativeHandle BeginStream(NativeHandle channel, string path)
        {
            Require(ergo_stream_begin(channel.Value, ref Encoding.UTF8.GetBytes(path + "\0")[0], out ulong stream), channel);
            return new NativeHandle(stream);
        }

        /// <summary>No bytes end the request. It fails only for a stream that is over, and reading that says why.</summary>
        public static void Send(NativeHandle stream, ReadOnlySpan<byte> bytes)
        {
            _ = ergo_stream_send(stream.Value, ref MemoryMarshal.GetReference(bytes), (UIntPtr)bytes.Length);
            GC.KeepAlive(stream);
        }

        /// <summary>False, with no bytes, if the time has passed.</summary>
        public static bool Receive(NativeHandle stream, int milliseconds, out ErgoBytes bytes)
        {
            Require(ergo_stream_receive(stream.Value, (ulong)milliseconds, out byte hasCome, out bytes), stream);
            return hasCome != 0;
        }

        public static bool Release(ulong handle) => ergo_release(handle) == Ok;

        private static bool IsNotLoaded(Exception error) =>
            error is DllNotFoundException || error is EntryPointNotFoundException || error is BadImageFormatException;

        private static ErgoException NotLoaded(string use, Exception error) => new ErgoException(
            ErrorKind.Mistake,
            $"{use} needs the native library ergo_c, built for this platform and this version, and it cannot be loaded; "
                + "put it beside the program, or in Unity under Assets/Plugins",
            error);

        private static byte[] Take(ErgoBytes bytes)
        {
            using var memory = new NativeHandle(bytes.Memory);
            byte[] copy = new byte[checked((int)bytes.Length)];
            Marshal.Copy(bytes.Data, copy, 0, copy.Length);
            return copy;
        }

        /// <summary><paramref name="used"/> cannot be finalized before the call has returned.</summary>
        private static void Require(int code, NativeHandle? used = null)
        {
            GC.KeepAlive(used);
            if (code == Ok)
            {
                return;
            }
            ErgoError error = Marshal.PtrToStructure<ErgoError>(ergo_last_error());
            string message = Marshal.PtrToStringUTF8(error.Message) ?? "";
            throw code switch
            {
                Mistake => ErgoException.Mistake(message),
                Unreachable => new ErgoException(ErrorKind.Unreachable, message),
                Refused => ErgoException.Refused(error.GrpcCode, message),
                _ => new ErgoException(ErrorKind.Ended, message),
            };
        }

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        private static extern int ergo_embed(ref ErgoEmbedOptions options, out ulong client);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        private static extern int ergo_inspector_url(ulong client, out ErgoBytes url);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        private static extern int ergo_call(ulong client, ref byte method, ref byte request, UIntPtr length, out ErgoBytes response);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        private static extern int ergo_run_begin(ulong client, out ulong run);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        private static extern int ergo_run_answer(
            ulong run, ref byte request, UIntPtr length, [In] ErgoBytes[] lent, UIntPtr lentCount, out ErgoBytes response);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        private static extern int ergo_channel_open(IntPtr address, ref ErgoConnectOptions options, out ulong channel);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        private static extern int ergo_stream_begin(ulong channel, ref byte path, out ulong stream);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        private static extern int ergo_stream_send(ulong stream, ref byte bytes, UIntPtr length);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        private static extern int ergo_stream_receive(ulong stream, ulong milliseconds, out byte hasCome, out ErgoBytes bytes);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        private static extern int ergo_release(ulong handle);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        private static extern IntPtr ergo_last_error();

        [StructLayout(LayoutKind.Sequential)]
        private struct ErgoEmbedOptions
        {
            public UIntPtr Size;
            public IntPtr WatchPlans;
            public IntPtr Inspector;
            public UIntPtr MaxAgents;
        }

        /// <summary>Only the fields at its start.</summary>
        [StructLayout(LayoutKind.Sequential)]
        private struct ErgoConnectOptions
        {
            public UIntPtr Size;
            public IntPtr Token;
            public IntPtr CaCertificate;
            public IntPtr ClientCertificate;
            public IntPtr ClientKey;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct ErgoBytes
        {
            public IntPtr Data;
            public UIntPtr Length;
            public ulong Memory;
        }

        /// <summary>Only the fields at its start.</summary>
        [StructLayout(LayoutKind.Sequential)]
        private struct ErgoError
        {
            public int Code;
            public IntPtr Message;
            public int GrpcCode;
        }
    }
}

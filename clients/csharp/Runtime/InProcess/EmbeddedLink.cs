#nullable enable
using System;
using System.Runtime.InteropServices;

namespace Ergo
{
    /// <summary>A world in this process. A frame is answered as it is sent, on the game's thread, and no log is kept.</summary>
    internal sealed class EmbeddedLink : Link
    {
        private readonly NativeHandle run;
        private readonly Growable<GCHandle> pins = new Growable<GCHandle>();
        private readonly Growable<Native.ErgoBytes> lent = new Growable<Native.ErgoBytes>();
        private ulong answered;

        public EmbeddedLink(NativeHandle client, string world, OpenOptions options)
        {
            run = Native.BeginRun(client);
            try
            {
                var reply = new Growable<byte>();
                Native.Answer(run, Requests.Open(world, options, Progress.Lease, reconnecting: false), lent.Items, 0, reply);
                Opened = new RunResponse(reply.Memory).AsOpened();
                answered = Opened.Tick;
            }
            catch
            {
                run.Dispose();
                throw;
            }
        }

        public override bool BorrowsFloats => true;

        public override void Send(Exchange exchange)
        {
            if (exchange.Tick != answered + 1 || Failure != null)
            {
                return;
            }
            try
            {
                foreach (Growable<float> floats in exchange.Frame.Lent)
                {
                    var pin = GCHandle.Alloc(floats.Items, GCHandleType.Pinned);
                    pins.Add(pin);
                    lent.Add(new Native.ErgoBytes { Data = pin.AddrOfPinnedObject(), Length = (UIntPtr)((ulong)floats.Count * sizeof(float)) });
                }
                Native.Answer(run, exchange.Frame.Finish(), lent.Items, lent.Count, exchange.Reply);
                answered += new RunResponse(exchange.Reply.Memory).RejectedAt == null ? 1UL : 0UL;
                NoteReply();
            }
            catch (ErgoException error)
            {
                NoteFailure(error.AsFinal());
            }
            finally
            {
                foreach (ref GCHandle pin in pins.Span)
                {
                    pin.Free();
                }
                pins.Clear();
                lent.Clear();
            }
        }

        public override void BeginClosing() => NoteClosed();

        public override void Abandon() => run.Dispose();
    }
}

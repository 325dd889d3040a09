#nullable enable

namespace Ergo
{
    /// <summary>A world in this process. A frame is answered as it is sent, on the game's thread, and no log is kept.</summary>
    internal sealed class EmbeddedLink : Link
    {
        private readonly NativeHandle run;
        private ulong answered;

        public EmbeddedLink(NativeHandle client, string world, OpenOptions options)
        {
            run = Native.BeginRun(client);
            try
            {
                var reply = new Growable<byte>();
                Native.Answer(run, Requests.Open(world, options, Requests.NewLease(), reconnecting: false), reply);
                Opened = new RunResponse(reply.Memory).AsOpened();
                answered = Opened.Tick;
            }
            catch
            {
                run.Dispose();
                throw;
            }
        }

        public override void Send(Exchange exchange)
        {
            if (exchange.Tick != answered + 1 || Failure != null)
            {
                return;
            }
            try
            {
                Native.Answer(run, exchange.Frame.Finish(), exchange.Reply);
                answered += new RunResponse(exchange.Reply.Memory).RejectedAt == null ? 1UL : 0UL;
                NoteReply();
            }
            catch (ErgoException error)
            {
                NoteFailure(error.AsFinal());
            }
        }

        public override void BeginClosing() => NoteClosed();

        public override void Abandon() => run.Dispose();
    }
}

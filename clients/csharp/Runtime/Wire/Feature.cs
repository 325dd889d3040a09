#nullable enable

namespace Ergo
{
    /// <summary>What a server of revision 0 would ignore, in words.</summary>
    internal static class Feature
    {
        public const string Ids = "ids", Events = "events", WorldSenses = "world senses", Pausing = "pausing";
        public const string Replanning = "changing an agent's plan", Exporting = "exporting agents", Importing = "importing agents";

        public static ErgoException Lacking(string feature, ErrorKind kind) => new ErgoException(kind, $"this server is too old for {feature}; upgrade it");
    }
}

#nullable enable
using System;
using System.Buffers.Binary;
using System.Text;

namespace Ergo
{
    /// <summary>An exported agent's id and the name of its plan, which every format has in the same place.</summary>
    internal static class AgentHeading
    {
        private const string Mark = "ERGOAGNT";
        private const int IdAt = 12, NameLengthAt = 20, NameAt = 28;

        public static (ulong Agent, string Plan) Read(ReadOnlySpan<byte> bytes)
        {
            bool isMarked = bytes.Length >= NameAt && Encoding.ASCII.GetString(bytes.Slice(0, Mark.Length)) == Mark;
            ulong length = isMarked ? BinaryPrimitives.ReadUInt64LittleEndian(bytes.Slice(NameLengthAt)) : 0;
            if (!isMarked || length > (ulong)(bytes.Length - NameAt))
            {
                throw ErgoException.Mistake("these bytes are not an exported agent");
            }
            return (BinaryPrimitives.ReadUInt64LittleEndian(bytes.Slice(IdAt)), Encoding.UTF8.GetString(bytes.Slice(NameAt, (int)length)));
        }
    }
}

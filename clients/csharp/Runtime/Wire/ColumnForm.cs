#nullable enable

namespace Ergo
{
    /// <summary>A column's encodings, each with the number of its field.</summary>
    internal enum ColumnForm
    {
        Floats = 2,
        Bools = 3,
        Ids = 4,
        Bits = 6,
    }
}

#nullable enable

namespace Ergo
{
    /// <summary>How the native library reaches a server.</summary>
    public sealed class NativeOptions
    {
        /// <summary>A bearer token, sent with every call.</summary>
        public string? Token { get; set; }

        /// <summary>PEM text. Uses TLS, and trusts this certificate in place of the system's.</summary>
        public string? CaCertificate { get; set; }

        /// <summary>PEM text. With <see cref="ClientKey"/>, uses mutual TLS.</summary>
        public string? ClientCertificate { get; set; }

        /// <summary>PEM text.</summary>
        public string? ClientKey { get; set; }

        internal NativeOptions Copy() => (NativeOptions)MemberwiseClone();
    }
}

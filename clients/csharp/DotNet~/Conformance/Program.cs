// This client's end of the shared traces. See clients/conformance/README.md.
using System;
using System.Net.Http;
using System.Security.Cryptography.X509Certificates;
using Ergo;

using HttpMessageHandler? handler = Variable("ERGO_CA") is { } authority ? SecureHandler(authority) : null;
using ErgoClient client = Variable("ERGO_SERVER") is { } address
    ? await ErgoClient.ConnectAsync(address, Variable("ERGO_TOKEN"), handler)
    : ErgoClient.Embedded(Variable("ERGO_MAX_AGENTS") is { } agents ? new EmbedOptions { MaxAgents = int.Parse(agents) } : null);
var runner = new Runner(client, int.Parse(Variable("ERGO_IN_FLIGHT") ?? "1"));
while (Console.ReadLine() is { } line)
{
    try
    {
        Console.WriteLine($"ok {runner.Obey(line.Split(' '))}".TrimEnd());
    }
    catch (ErgoException error)
    {
        Console.WriteLine($"error {Describe(error)}");
    }
}

static string? Variable(string name) => Environment.GetEnvironmentVariable(name);

static HttpMessageHandler SecureHandler(string authority)
{
    var trust = new X509ChainPolicy { TrustMode = X509ChainTrustMode.CustomRootTrust, RevocationMode = X509RevocationMode.NoCheck };
    trust.CustomTrustStore.ImportFromPemFile(authority);
    var handler = new SocketsHttpHandler { UseProxy = false, SslOptions = { CertificateChainPolicy = trust } };
    if (Variable("ERGO_CLIENT_CERT") is { } certificate)
    {
        var identity = X509Certificate2.CreateFromPemFile(certificate, Variable("ERGO_CLIENT_KEY"));
        // Windows uses a private key for TLS only if it came from PKCS #12.
        handler.SslOptions.ClientCertificates = new X509CertificateCollection { new X509Certificate2(identity.Export(X509ContentType.Pkcs12)) };
    }
    return handler;
}

static string Describe(ErgoException error) => error.Kind switch
{
    ErrorKind.Mistake => "mistake",
    ErrorKind.Refused => $"refused {error.Code}",
    ErrorKind.Rejected => $"rejected {(int)error.Reason}",
    ErrorKind.Timeout => "timeout",
    ErrorKind.TakenOver => "taken-over",
    ErrorKind.WentBack => $"went-back {error.Tick}",
    ErrorKind.Ended => "ended",
    _ => "unreachable",
};

// This client's end of the shared traces. See clients/conformance/README.md.
using System;
#if NET
using System.Net.Http;
using System.Security.Cryptography.X509Certificates;
#else
using System.IO;
#endif
using System.Threading.Tasks;
using Ergo;

using ErgoClient client = Variable("ERGO_SERVER") is { } address
    ? await ConnectAsync(address)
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

#if NET
static Task<ErgoClient> ConnectAsync(string address) =>
    ErgoClient.ConnectAsync(address, Variable("ERGO_TOKEN"), Variable("ERGO_CA") is { } authority ? SecureHandler(authority) : null);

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
#else
static Task<ErgoClient> ConnectAsync(string address) => Pem("ERGO_CA") is { } authority
    ? ErgoClient.ConnectNativeAsync(address, new NativeOptions
    {
        Token = Variable("ERGO_TOKEN"),
        CaCertificate = authority,
        ClientCertificate = Pem("ERGO_CLIENT_CERT"),
        ClientKey = Pem("ERGO_CLIENT_KEY"),
    })
    : ErgoClient.ConnectAsync(address, Variable("ERGO_TOKEN"));

static string? Pem(string name) => Variable(name) is { } path ? File.ReadAllText(path) : null;
#endif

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

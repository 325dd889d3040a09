"""A real server on loopback, which can be killed and started again."""

import subprocess
from pathlib import Path

from runner import own_variables

TOKEN = "conformance-token-0123456789"


def make_certificates(folder: Path) -> None:
    """Writes an authority, and a certificate that it signs for each side."""

    def openssl(*arguments: str) -> None:
        subprocess.run(["openssl", *arguments], cwd=folder, check=True, capture_output=True)

    def issue(name: str, *extra: str) -> None:
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
        openssl("req", "-x509", *key, "-out", f"{name}.pem", "-subj", f"/CN={name}", "-days", "2", *extra)

    issue("ca")
    signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    issue("server", *signed, "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1")
    issue("client", *signed, "-addext", "extendedKeyUsage=clientAuth")


class Server:
    def __init__(self, ergo: Path, folder: Path, settings: list[str], secure: bool) -> None:
        self.ergo = ergo
        self.port = 0
        self.process: subprocess.Popen[str] | None = None
        self.settings = [f"data_dir={folder / 'data'}", "log=error", "checkpoint_interval=50ms", *settings]
        self.variables = own_variables()
        if secure:
            make_certificates(folder)
            self.settings += [f"tls_cert={folder / 'server.pem'}", f"tls_key={folder / 'server.key'}"]
            self.settings += [f"tls_client_ca={folder / 'ca.pem'}", f"manage_token={TOKEN}"]
            self.variables |= {
                "ERGO_TOKEN": TOKEN,
                "ERGO_CA": str(folder / "ca.pem"),
                "ERGO_CLIENT_CERT": str(folder / "client.pem"),
                "ERGO_CLIENT_KEY": str(folder / "client.key"),
            }
        self.start()
        self.variables["ERGO_SERVER"] = f"https://localhost:{self.port}" if secure else f"127.0.0.1:{self.port}"

    def start(self) -> None:
        command = [str(self.ergo), "serve", "--until-stdin-ends", f"--listen=127.0.0.1:{self.port}"]
        command += ["--http=127.0.0.1:0", *(f"--set={setting}" for setting in self.settings)]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=self.variables
        )
        line = self.process.stdout.readline() if self.process.stdout else ""
        if not line.startswith("gRPC: "):
            raise RuntimeError("the server did not start")
        self.port = int(line.rsplit(":", 1)[1])

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.process = None

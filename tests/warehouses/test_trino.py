"""Optional: a real Trino server, with passwords and tokens over TLS."""

import base64
import hashlib
import hmac
import json
import subprocess
import sys
import time
from pathlib import Path

import pytest
from konstruct import Project
from support import write
from warehouse_support import (
    CUSTOMERS,
    PAYMENTS,
    SECRET,
    VIEW,
    assert_hides,
    assert_is_read,
    assert_is_verified,
    dbt_project,
    free_port,
    program,
    reasons,
    serving,
    values,
)

trino = pytest.importorskip("trino", reason="optional: needs the extra `trino`")

SIGNING_KEY = b"k" * 64
DATA = (
    "CREATE SCHEMA raw",
    "CREATE TABLE raw.customers (id int, name varchar, nickname varchar, home row(city varchar))",
    f"INSERT INTO raw.customers VALUES {values(CUSTOMERS, 'ROW({})')}",
    "CREATE TABLE raw.payments (id int, customer int, cents decimal(9, 2))",
    f"INSERT INTO raw.payments VALUES {values(PAYMENTS)}",
    f"CREATE VIEW raw.large_payments AS {VIEW}",
    "CREATE TABLE raw.events AS SELECT ARRAY[CAST(ROW(1) AS row(n int))] AS items, "
    "MAP(ARRAY['wide'], ARRAY[3]) AS sizes, TIMESTAMP '2024-01-02 03:04:05 UTC' AS seen",
)
NESTED = "SELECT items[1].n AS n, sizes['wide'] AS wide, year(seen) AS y FROM memory.raw.events"


def token():
    def encoded(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    parts = {"alg": "HS256"}, {"sub": "reader"}
    signed = b".".join(encoded(json.dumps(part).encode()) for part in parts)
    return (signed + b"." + encoded(hmac.digest(SIGNING_KEY, signed, "sha256"))).decode()


def configure(home, installed, plain, secure):
    (home / "plugins").mkdir()
    for name in ("memory", "password-authenticators"):
        (home / "plugins" / name).symlink_to(installed / "plugin" / name)
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=127.0.0.1"
    extension = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([program("openssl"), *request.split(), *extension], cwd=home, check=True)
    hashed = hashlib.pbkdf2_hmac("sha1", SECRET.encode(), b"salt", 1000)
    files = {
        "both.pem": (home / "key.pem").read_text() + (home / "cert.pem").read_text(),
        "passwords": f"reader:1000:{b'salt'.hex()}:{hashed.hex()}",
        "signing.key": base64.b64encode(SIGNING_KEY),
        "etc/jvm.config": "-Xmx768M\n-XX:TieredStopAtLevel=1\n-Djdk.attach.allowAttachSelf=true",
        "etc/node.properties": "node.environment=test\nnode.bind-ip=127.0.0.1\n"
        "node.internal-address=127.0.0.1",
        "etc/config.properties": f"""plugin.dir={home}/plugins
            http-server.http.port={plain}
            discovery.uri=http://127.0.0.1:{plain}
            http-server.https.enabled=true
            http-server.https.port={secure}
            http-server.https.keystore.path={home}/both.pem
            http-server.authentication.type=PASSWORD,JWT
            http-server.authentication.allow-insecure-over-http=true
            http-server.authentication.jwt.key-file={home}/signing.key
            internal-communication.shared-secret=for-tests""",
        "etc/password-authenticator.properties": "password-authenticator.name=file\n"
        f"file.password-file={home}/passwords",
        "etc/catalog/memory.properties": "connector.name=memory",
    }
    write(home, files)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    # As conda-forge lays it out.
    installed = Path(program("trino-server")).resolve().parent.parent / "opt/trino-server"
    home, plain, secure = tmp_path_factory.mktemp("trino"), free_port(), free_port()
    configure(home, installed, plain, secure)
    command = [sys.executable, installed / "bin/launcher.py", "run", f"--etc-dir={home}/etc"]
    with serving([*command, f"--data-dir={home}"], home / "log", "SERVER STARTED", 400):
        session = trino.dbapi.connect("127.0.0.1", plain, "owner", catalog="memory")
        time.sleep(10)  # Until it has announced itself as a worker.
        for statement in DATA:
            session.cursor().execute(statement).fetchall()
        yield plain, {"port": secure, "cert": str(home / "cert.pem")}


def make(root, **options):
    output = {"type": "trino", "host": "127.0.0.1", "user": "reader", "database": "memory"}
    output |= {"schema": "default"} | options
    return Project(dbt_project(root, output, "c.home.city", {"nested": NESTED}))


def test_it_is_read_and_verified(tmp_path, server):
    project = make(tmp_path, method="none", port=server[0])
    found = project.verify(warehouse=True)
    assert_is_read(project)
    assert_is_verified(found)
    assert found.skipped == []


@pytest.mark.parametrize(("method", "key"), [("ldap", "password"), ("jwt", "jwt_token")])
def test_signing_in(tmp_path, server, monkeypatch, method, key):
    secret = SECRET if method == "ldap" else token()
    project = make(tmp_path, method=method, **server[1], **{key: "{{ env_var('SHOP_SECRET') }}"})
    monkeypatch.setenv("SHOP_SECRET", secret[:-3] + "bad")
    project.build(warehouse=True)
    assert "401" in reasons(project)[0]
    assert_hides(tmp_path, secret[:-3])
    monkeypatch.setenv("SHOP_SECRET", secret)
    project.build(warehouse=True)
    assert_is_read(project)
    assert_hides(tmp_path, secret)

//! TLS and passwords, against a PostgreSQL server of the test's own on loopback.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::Command;

use crate::support::Folder;

const PASSWORD: &str = "hush-hush";

const CERTIFICATES: &str = "
    new() { name=$1; shift; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
        -days 2 -subj /CN=$name -keyout $name.key -out $name.crt \"$@\"; chmod 600 $name.key; }
    signed='-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE'
    new ca; new stranger; new own -addext subjectAltName=IP:127.0.0.1
    new server $signed -addext subjectAltName=IP:127.0.0.1; new holder $signed";

const RULES: &str = "
    hostssl all secure 127.0.0.1/32 scram-sha-256
    hostnossl all plain 127.0.0.1/32 scram-sha-256
    hostssl all holder 127.0.0.1/32 cert
    host all either 127.0.0.1/32 scram-sha-256
    local all postgres trust";

struct Server {
    folder: Folder,
    port: u16,
}

impl Server {
    fn new() -> Server {
        let free = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let server = Server { folder: Folder::new(), port: free.port() };
        let rule = "out(<urn:{on}>) :- link(ssl: on).";
        server.folder.ontology(["out", "", ""], "").write("m.dl", rule);
        server.folder.write("q.rq", "SELECT ?x { ?x a :out }");
        if server.is_root() {
            let path = server.folder.path("");
            assert!(Command::new("chown").arg("postgres").arg(path).status().unwrap().success());
        }
        server.shell(CERTIFICATES);
        server.shell("initdb -D data --username postgres --no-sync");
        server.shell(&format!("echo '{RULES}' > data/pg_hba.conf"));
        server.start(Some("server"));
        let users = ["secure", "plain", "either", "holder"]
            .map(|user| format!("CREATE USER {user} PASSWORD '{PASSWORD}';"));
        server.shell(&format!(
            "psql -h $PWD -p {} -U postgres -c \"{} GRANT pg_read_all_data TO secure, plain, either, holder;
             CREATE VIEW link AS SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()\"",
            server.port,
            users.concat()
        ));
        server
    }

    fn is_root(&self) -> bool {
        self.folder.path("o.ofn").metadata().unwrap().uid() == 0
    }

    /// Runs a script as the server's owner. PostgreSQL refuses to run as root.
    fn try_shell(&self, script: &str) -> std::process::Output {
        let versions = std::fs::read_dir("/usr/lib/postgresql").unwrap();
        let programs: PathBuf = versions.map(|v| v.unwrap().path().join("bin")).max().unwrap();
        let script = format!("PATH={}:$PATH\n{script}", programs.display());
        let words = ["runuser", "-u", "postgres", "--", "sh", "-ec", &script];
        let words = &words[if self.is_root() { 0 } else { 4 }..];
        Command::new(words[0]).args(&words[1..]).current_dir(self.folder.path("")).output().unwrap()
    }

    fn shell(&self, script: &str) {
        let output = self.try_shell(script);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    fn start(&self, certificate: Option<&str>) {
        let tls = certificate.map_or(String::new(), |name| {
            format!("-l --ssl_cert_file=../{name}.crt --ssl_key_file=../{name}.key --ssl_ca_file=../ca.crt")
        });
        self.stop();
        let options = format!("-h 127.0.0.1 -p {} -k $PWD -F {tls}", self.port);
        self.shell(&format!("pg_ctl -D data --wait --log log -o \"{options}\" start"));
    }

    fn stop(&self) {
        self.try_shell("pg_ctl -D data --mode fast stop");
    }

    /// Whether the server saw TLS, or else the error.
    fn connect(&self, user: &str, host: &str, parameters: &str) -> Result<bool, String> {
        let port = self.port;
        let url = format!("postgres://{user}:{PASSWORD}@{host}:{port}/postgres?{parameters}");
        let (code, output, errors) =
            self.folder.run("query o.ofn --sparql q.rq --mapping m.dl --data", &[&url]);
        assert!(!errors.contains("hush"), "{errors}");
        if code == 0 { Ok(output.contains("urn:true")) } else { Err(errors) }
    }

    fn check(&self, cases: &[(&str, &str, Result<bool, &str>)]) {
        for (user, parameters, expected) in cases {
            match (self.connect(user, "127.0.0.1", parameters), expected) {
                (Ok(found), Ok(expected)) if found == *expected => {}
                (Err(found), Err(expected)) if found.contains(expected) => {}
                (found, _) => panic!("{user} with {parameters}: {found:?}, not {expected:?}"),
            }
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
    }
}

#[test]
#[ignore = "needs Debian's PostgreSQL, and OpenSSL"]
fn each_sslmode_means_what_it_does_in_libpq() {
    let server = Server::new();
    server.check(&[
        ("either", "", Ok(true)),
        ("plain", "", Ok(false)),
        ("either", "sslmode=disable", Ok(false)),
        ("secure", "sslmode=disable", Err("no encryption")),
        ("either", "sslmode=allow", Ok(false)),
        ("secure", "sslmode=allow", Ok(true)),
        ("either", "sslmode=prefer&sslrootcert=stranger.crt", Ok(false)),
        ("either", "sslmode=require&channel_binding=require", Ok(true)),
        ("plain", "sslmode=require", Err("pg_hba.conf")),
        ("either", "sslmode=require&sslrootcert=stranger.crt", Err("UnknownIssuer")),
        ("either", "sslmode=verify-ca", Err("needs a root certificate")),
        ("either", "sslmode=verify-full&sslrootcert=ca.crt", Ok(true)),
        ("either", "sslmode=verify-full&sslrootcert=q.rq", Err("no PEM certificate")),
        ("either", "sslrootcert=system", Err("UnknownIssuer")),
        ("either", "sslmode=require&sslrootcert=system", Err("needs `sslmode=verify-full`")),
        ("either", "sslmode=verify", Err("`sslmode` must be")),
        ("holder", "sslmode=require&sslcert=holder.crt&sslkey=holder.key", Ok(true)),
        ("holder", "sslmode=require", Err("client certificate")),
        ("either", "password=hush-wrong", Err("authentication failed")),
    ]);
    // The certificate names the address, and not `localhost`.
    let by_name = |mode| {
        let parameters = format!("hostaddr=127.0.0.1&sslrootcert=ca.crt&sslmode={mode}");
        server.connect("either", "localhost", &parameters)
    };
    assert_eq!(by_name("verify-ca"), Ok(true));
    assert!(by_name("verify-full").unwrap_err().contains("not valid for name"));

    server.start(Some("own"));
    server.check(&[
        ("either", "sslmode=require", Ok(true)),
        ("either", "sslmode=verify-full&sslrootcert=own.crt", Ok(true)),
        ("either", "sslmode=verify-ca&sslrootcert=ca.crt", Err("UnknownIssuer")),
    ]);
    server.start(None);
    server.check(&[
        ("either", "", Ok(false)),
        ("either", "sslmode=require", Err("does not support TLS")),
    ]);
}

#[test]
fn a_mistyped_address_never_shows_its_password() {
    let folder = Folder::new();
    for address in [
        "postgres://ann:hush@hush/hush@127.0.0.1/bank",
        "postgres://ann:hush@hush?hush@127.0.0.1/bank?sslmode=require",
        "postgres://127.0.0.1/bank?password=hush&hush=hush",
        "postgres://127.0.0.1/bank?password=hush@hush",
        "postgres:/ann:hush@127.0.0.1/bank",
        "postgresql+psycopg2://ann:hush@127.0.0.1/bank",
        "host=127.0.0.1 password='hush hush' dbname=bank",
    ] {
        folder.write("p.toml", format!("data = \"{address}\" oops"));
        for (line, more) in [("init new --data", address), ("explain classifier", "p.toml")] {
            let (code, output, errors) = folder.run(line, &[more]);
            assert!(code == 2 && !(output + &errors).contains("hush"), "{errors}");
        }
    }
}

//! SPARQL endpoints: a mock on loopback for the faults, and Oxigraph for the real thing.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use oxrdf::{Literal, NamedNode};
use serde_json::json;
use surnia::datalog::Terms;
use surnia::error::ErrorKind;
use surnia::source::Endpoint;

use crate::dbpedia;
use crate::support::{BY_KEY, Study};

/// A server that answers each query with `reply(its number, the query)`: the status with any
/// further header lines, and the body.
struct Mock {
    url: String,
    queries: Arc<Mutex<Vec<String>>>,
}

impl Mock {
    fn start(reply: impl Fn(usize, &str) -> (&'static str, String) + Send + 'static) -> Mock {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/sparql", listener.local_addr().unwrap());
        let mock = Mock { url, queries: Arc::default() };
        let queries = mock.queries.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().map(Result::unwrap) {
                let mut queries = queries.lock().unwrap();
                queries.push(read_query(&stream));
                let (head, body) = reply(queries.len(), &queries[queries.len() - 1]);
                let fields = format!("Connection: close\r\nContent-Length: {}", body.len());
                _ = write!(stream, "HTTP/1.1 {head}\r\n{fields}\r\n\r\n{body}");
            }
        });
        mock
    }

    fn requests(&self) -> usize {
        self.queries.lock().unwrap().len()
    }
}

fn read_query(stream: &TcpStream) -> String {
    let mut request = BufReader::new(stream);
    let head = request.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    let head: Vec<_> = head.map(|line| line.to_lowercase()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    let mut form = String::new();
    request.take(length.parse().unwrap()).read_to_string(&mut form).unwrap();
    let form = form["query=".len()..].replace('+', " ");
    percent_encoding::percent_decode_str(&form).decode_utf8().unwrap().into_owned()
}

/// One triple for each subject `<urn:s:N>` of the query, up to `cap`.
fn answer(query: &str, cap: usize) -> String {
    let subjects = query.split(['<', '>']).filter(|iri| iri.starts_with("urn:s:")).take(cap);
    let uri = |iri| json!({ "type": "uri", "value": iri });
    let one = json!({ "type": "typed-literal", "value": "1", "datatype": "urn:number" });
    let rows: Vec<_> =
        subjects.map(|s| json!({ "s": uri(s), "p": uri("urn:p"), "o": one })).collect();
    json!({ "results": { "bindings": rows } }).to_string()
}

/// How many triples an endpoint gives about `subjects` subjects.
fn ask(url: &str, subjects: usize, cache: Option<&std::path::Path>) -> surnia::Result<usize> {
    let subjects: Vec<_> =
        (0..subjects).map(|n| NamedNode::new_unchecked(format!("urn:s:{n}"))).collect();
    Ok(Endpoint::new(url, cache)?.about(&subjects, &[NamedNode::new_unchecked("urn:p")])?.len())
}

#[test]
fn a_partial_answer_is_split_and_never_cached() {
    for head in ["200 OK\r\nX-SPARQL-MaxRows: 7", "200 OK\r\nX-SQL-State: S1TAT"] {
        let mock = Mock::start(move |_, query| {
            (if query.matches("urn:s:").count() > 7 { head } else { "200 OK" }, answer(query, 7))
        });
        let cache = tempfile::tempdir().unwrap();
        assert_eq!(ask(&mock.url, 28, Some(cache.path())).unwrap(), 28);
        assert_eq!((mock.requests(), cache.path().read_dir().unwrap().count()), (7, 4));
        assert_eq!(ask(&mock.url, 28, Some(cache.path())).unwrap(), 28);
        assert_eq!(mock.requests(), 7 + 3);
    }
}

#[test]
fn a_busy_server_is_asked_again() {
    let mock = Mock::start(|number, query| match number {
        1 => ("429 Too Many Requests\r\nRetry-After: 0", String::new()),
        2 => ("502 Bad Gateway\r\nRetry-After: 0", String::new()),
        3 => ("503 Service Unavailable\r\nRetry-After: 0", String::new()),
        4 => ("200 OK\r\nRetry-After: 0", answer(query, 9)[..40].to_owned()),
        _ => ("200 OK", answer(query, 9)),
    });
    assert_eq!((ask(&mock.url, 3, None).unwrap(), mock.requests()), (3, 5));
}

#[test]
fn a_lasting_fault_is_an_error_that_hides_the_password() {
    for (head, body, kind, cause) in [
        ("503 Service Unavailable\r\nRetry-After: 0", "", ErrorKind::Limit, "503"),
        ("200 OK\r\nX-SPARQL-MaxRows: 1", "", ErrorKind::Limit, "<urn:s:0> is cut short"),
        ("200 OK", "<html>", ErrorKind::BadInput, "no SPARQL JSON"),
        ("404 Not Found", "", ErrorKind::BadInput, "404"),
        ("301 Moved Permanently\r\nLocation: /new", "", ErrorKind::BadInput, "</new>"),
    ] {
        let mock = Mock::start(move |_, _| (head, body.to_owned()));
        let error = ask(&mock.url.replace("//", "//ann:secret@"), 2, None).unwrap_err();
        let message = error.to_string();
        assert!(message.contains(cause) && !message.contains("secret"), "{message}");
        assert_eq!(error.kind(), kind);
    }
}

#[test]
fn a_key_stays_text_in_the_query() {
    let mock = Mock::start(|_, query| ("200 OK", answer(query, 0)));
    let key = Literal::from("O'Hare \"A\" } \\ \n & more");
    let endpoint = Endpoint::new(&mock.url, None).unwrap();
    endpoint.having(&NamedNode::new_unchecked("urn:p"), std::slice::from_ref(&key)).unwrap();
    let parsed = spargebra::SparqlParser::new().parse_query(&mock.queries.lock().unwrap()[0]);
    assert!(parsed.unwrap().to_string().contains(&key.to_string()));
}

#[test]
fn an_alignment_that_an_endpoint_cannot_feed_is_refused() {
    let mock = Mock::start(|_, query| ("200 OK", answer(query, 0)));
    let mut study = Study::new();
    assert_eq!(study.import_from(&mock.url, BY_KEY).unwrap().imported().facts.len(), 0);
    study.alignment = "partOf(x, y) :- kb:hasPart(y, x).".into();
    let fault = study.import_from(&mock.url, BY_KEY).err().unwrap().to_string();
    assert!(fault.contains("a.dl:1:17") && fault.contains("dump"), "{fault}");
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
#[ignore = "needs the corpus and oxigraph"]
fn a_real_endpoint_gives_what_its_dump_does() {
    let (dump, store) = (dbpedia::corpus("flight-core"), tempfile::tempdir().unwrap());
    let oxigraph = |task| {
        let mut command = Command::new("oxigraph");
        command.args([task, "--location"]).arg(store.path()).stderr(Stdio::null());
        command
    };
    assert!(oxigraph("load").args(["--lenient", "--file"]).arg(&dump).status().unwrap().success());
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let _server = Server(oxigraph("serve-read-only").args(["--bind", &address]).spawn().unwrap());
    for _ in (0..300).take_while(|_| TcpStream::connect(&address).is_err()) {
        std::thread::sleep(Duration::from_millis(100));
    }
    let terms = Terms::new();
    let fetched = dbpedia::import(Some(vec![format!("http://{address}/query").into()]), &terms);
    let read = dbpedia::import(Some(vec![dump]), &terms);
    assert_eq!(fetched.decisions, read.decisions);
    assert!(fetched.facts == read.facts);
}

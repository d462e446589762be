//! Asking a SPARQL endpoint for triples, in small batches, and accepting only whole answers.
//!
//! Public endpoints such as DBpedia's cut an answer short, or give up on it, and still reply with
//! HTTP 200. Only a header tells.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use oxrdf::{BlankNode, Literal, NamedNode, NamedOrBlankNode, Triple};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use ureq::http::Uri;

use crate::error::{Error, ErrorKind, Place, Result};
use crate::files;

/// How many values one query asks about.
const BATCH: usize = 50;
const ATTEMPTS: u32 = 6;
const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const TIMEOUT: Duration = Duration::from_secs(150);
const MAX_ANSWER_BYTES: u64 = 256 << 20;

/// DBpedia's cap. An answer of just this size counts as cut even if a proxy drops the header.
const USUAL_ROW_CAP: usize = 10_000;

pub struct Endpoint {
    url: String,
    /// The URL without any password or query, for messages.
    shown: String,
    cache: Option<PathBuf>,
    agent: ureq::Agent,
}

enum Reply {
    Whole(Vec<Triple>),
    /// Too many rows. A smaller query may do.
    Cut,
    /// The server gave up. A smaller query may do, or the same one later.
    TimedOut,
    /// Try again, perhaps after the time that the server names.
    Busy(String, Option<Duration>),
}

impl Endpoint {
    /// `source` as a URL, if it is one and not the path of a file.
    pub fn url(source: &Path) -> Option<&str> {
        source.to_str().filter(|url| url.starts_with("http://") || url.starts_with("https://"))
    }

    /// Whole answers are kept in the folder `cache`, and never asked for again.
    pub fn new(url: &str, cache: Option<&Path>) -> Result<Endpoint> {
        let uri =
            url.parse::<Uri>().map_err(|e| Error::input(format!("the endpoint's URL: {e}")))?;
        let host = uri.authority().and_then(|a| a.as_str().rsplit('@').next()).unwrap_or_default();
        let shown = format!("{}://{host}{}", uri.scheme_str().unwrap_or_default(), uri.path());
        let is_local = matches!(uri.host(), Some("localhost" | "127.0.0.1" | "[::1]"));
        #[expect(
            deprecated,
            reason = "it lacks only post-quantum key exchange, and builds far faster"
        )]
        let ciphers = Arc::new(rustls::crypto::ring::default_provider());
        let tls = ureq::tls::TlsConfig::builder().unversioned_rustls_crypto_provider(ciphers);
        let config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .proxy(ureq::Proxy::try_from_env().filter(|_| !is_local))
            // A redirect would lead to a host that the user has not named.
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_global(Some(TIMEOUT))
            .user_agent(concat!("surnia/", env!("CARGO_PKG_VERSION")))
            .accept("application/sparql-results+json");
        let (url, cache) = (url.to_owned(), cache.map(Path::to_owned));
        Ok(Endpoint { url, shown, cache, agent: config.build().into() })
    }

    /// The triples of `properties` that have one of `subjects`.
    pub fn about(&self, subjects: &[NamedNode], properties: &[NamedNode]) -> Result<Vec<Triple>> {
        self.select("?s", subjects, properties)
    }

    /// The triples of `property` that have one of `values`.
    pub fn having(&self, property: &NamedNode, values: &[Literal]) -> Result<Vec<Triple>> {
        // Virtuoso tells "a" from "a"^^xsd:string, and oxrdf writes only the first.
        let spellings = values.iter().flat_map(|value| {
            let is_string = value.datatype() == oxrdf::vocab::xsd::STRING;
            let typed = is_string.then(|| format!("{value}^^{}", value.datatype()));
            std::iter::once(value.to_string()).chain(typed)
        });
        self.select("?o", &spellings.collect::<Vec<_>>(), std::slice::from_ref(property))
    }

    fn select(
        &self,
        variable: &str,
        values: &[impl std::fmt::Display],
        properties: &[NamedNode],
    ) -> Result<Vec<Triple>> {
        let properties = itertools::join(properties, " ");
        let mut triples = Vec::new();
        let mut batches: Vec<_> = values.chunks(BATCH).rev().collect();
        while let Some(batch) = batches.pop() {
            let values = itertools::join(batch, " ");
            let query = format!(
                "SELECT DISTINCT ?s ?p ?o WHERE {{ \
                 VALUES {variable} {{ {values} }} VALUES ?p {{ {properties} }} ?s ?p ?o }}"
            );
            match self.ask(&query, batch.len() > 1)? {
                Some(answer) => triples.extend(answer),
                None if batch.len() > 1 => {
                    let (first, second) = batch.split_at(batch.len() / 2);
                    batches.extend([second, first]);
                }
                None => {
                    return Err(self.limit(format!("even the answer for {values} is cut short")));
                }
            }
        }
        Ok(triples)
    }

    /// The whole answer, or `None` if the query has to be made smaller.
    fn ask(&self, query: &str, can_split: bool) -> Result<Option<Vec<Triple>>> {
        let digest = Sha256::digest(format!("{}\n{query}", self.url));
        let name = digest.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
        let file = self.cache.as_ref().map(|folder| folder.join(format!("{name}.json")));
        let stored = file.as_ref().and_then(|file| files::read_bytes(file).ok());
        if let Some(answer) = stored.and_then(|json| parse(&json, &name).ok()) {
            return Ok(Some(answer));
        }
        let mut attempt = 0;
        loop {
            let (cause, wait) = match self.send(query, &name, file.as_deref())? {
                Reply::Whole(answer) => return Ok(Some(answer)),
                Reply::Cut => return Ok(None),
                Reply::TimedOut if can_split => return Ok(None),
                Reply::TimedOut => ("the query timed out".to_owned(), None),
                Reply::Busy(cause, wait) => (cause, wait),
            };
            attempt += 1;
            if attempt == ATTEMPTS {
                return Err(self.limit(format!("no whole answer in {ATTEMPTS} tries: {cause}")));
            }
            std::thread::sleep(wait.unwrap_or(FIRST_WAIT * (1 << (attempt - 1))).min(LONGEST_WAIT));
        }
    }

    /// Makes one request, and stores a whole answer in `file`.
    fn send(&self, query: &str, scope: &str, file: Option<&Path>) -> Result<Reply> {
        let mut response = match self.agent.post(&self.url).send_form([("query", query)]) {
            Ok(response) => response,
            Err(ureq::Error::Timeout(_)) => return Ok(Reply::TimedOut),
            Err(ureq::Error::Io(cause)) if is_dropped(&cause) => {
                return Ok(Reply::Busy(cause.to_string(), None));
            }
            Err(cause) => return Err(self.fault(format!("cannot reach the endpoint: {cause}"))),
        };
        let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
        let status = format!("the endpoint answered {}", response.status());
        let wait = header("Retry-After").and_then(|s| s.parse().ok()).map(Duration::from_secs);
        match response.status().as_u16() {
            206 => return Ok(Reply::TimedOut),
            _ if header("X-SQL-State") == Some("S1TAT") => return Ok(Reply::TimedOut),
            200 if header("X-SPARQL-MaxRows").is_some() => return Ok(Reply::Cut),
            200 => {}
            429 | 502..=504 => return Ok(Reply::Busy(status, wait)),
            _ => {
                let moved = header("Location").map(|url| format!("name <{url}> if you trust it"));
                return Err(moved.into_iter().fold(self.fault(status), Error::help));
            }
        }
        let json = match response.body_mut().with_config().limit(MAX_ANSWER_BYTES).read_to_vec() {
            Ok(json) => json,
            Err(ureq::Error::BodyExceedsLimit(_)) => return Ok(Reply::Cut),
            Err(cause) => return Ok(Reply::Busy(cause.to_string(), wait)),
        };
        let answer = match parse(&json, scope) {
            Ok(answer) if answer.len() == USUAL_ROW_CAP => return Ok(Reply::Cut),
            Ok(answer) => answer,
            Err(cause) if cause.is_eof() => return Ok(Reply::Busy(cause.to_string(), wait)),
            Err(cause) => return Err(self.fault(format!("the answer is no SPARQL JSON: {cause}"))),
        };
        if let Some((folder, file)) = self.cache.as_ref().zip(file) {
            std::fs::create_dir_all(folder).map_err(|cause| Error::io(folder, cause))?;
            files::write_whole(file, &json)?;
        }
        Ok(Reply::Whole(answer))
    }

    fn fault(&self, message: String) -> Error {
        Error::io(&self.shown, message)
    }

    fn limit(&self, message: String) -> Error {
        Error::new(ErrorKind::Limit, message).at(Place::file(&self.shown))
    }
}

fn is_dropped(cause: &std::io::Error) -> bool {
    use std::io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
    matches!(cause.kind(), BrokenPipe | ConnectionReset | UnexpectedEof)
}

#[derive(Deserialize)]
struct Answer {
    results: Results,
}

#[derive(Deserialize)]
struct Results {
    bindings: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    s: Node,
    p: Node,
    o: Node,
}

#[derive(Deserialize)]
struct Node {
    #[serde(rename = "type")]
    kind: String,
    value: String,
    datatype: Option<String>,
}

impl Node {
    /// Blank nodes are named within one answer only, which `scope` stands for.
    fn resource(self, scope: &str) -> NamedOrBlankNode {
        match self.kind.as_str() {
            "uri" => NamedNode::new_unchecked(self.value).into(),
            _ => BlankNode::new_unchecked(format!("{scope}-{}", self.value)).into(),
        }
    }
}

fn parse(json: &[u8], scope: &str) -> serde_json::Result<Vec<Triple>> {
    let triple = |Row { s, p, o }| {
        let object: oxrdf::Term = match (o.kind.ends_with("literal"), &o.datatype) {
            (false, _) => o.resource(scope).into(),
            (true, None) => Literal::new_simple_literal(o.value).into(),
            (true, Some(iri)) => {
                Literal::new_typed_literal(o.value, NamedNode::new_unchecked(iri)).into()
            }
        };
        Triple::new(s.resource(scope), NamedNode::new_unchecked(p.value), object)
    };
    Ok(serde_json::from_slice::<Answer>(json)?.results.bindings.into_iter().map(triple).collect())
}

//! PostgreSQL, within one read-only transaction.

use std::time::Duration;

use itertools::Itertools;
use oxrdf::vocab::xsd;
use percent_encoding::percent_decode_str;
use postgres::config::{Host, SslMode};
use postgres::error::SqlState;
use postgres::types::Type;
use postgres::{Client, Config, SimpleQueryMessage};

use super::tls::{self, Tls};
use super::{Cell, Connection, DeclaredKey, Visitor, no_query, quoted};
use crate::error::{Error, Place, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Values are read as text, so these settings fix how the server writes them.
const SESSION: &str = "
    SET default_transaction_read_only = on; SET DateStyle = ISO; SET TimeZone = UTC;
    SET bytea_output = hex; SET extra_float_digits = 3;
    START TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY";

const TABLES: &str = "
    SELECT relname::text FROM pg_class
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition AND pg_table_is_visible(oid)
      AND relnamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema')";

const KEYS: &str = "
    SELECT contype = 'p',
           ARRAY(SELECT attname::text FROM unnest(conkey) WITH ORDINALITY AS k(number, place)
                 JOIN pg_attribute ON attrelid = conrelid AND attnum = number ORDER BY place),
           target.relname::text,
           ARRAY(SELECT attname::text
                 FROM unnest(coalesce(confkey, conkey)) WITH ORDINALITY AS k(number, place)
                 JOIN pg_attribute ON attrelid = target.oid AND attnum = number ORDER BY place)
    FROM pg_constraint JOIN pg_class target ON target.oid = coalesce(nullif(confrelid, 0), conrelid)
    WHERE contype IN ('p', 'f') AND conrelid = to_regclass($1)";

pub struct Postgres(Client);

fn fault(cause: postgres::Error) -> Error {
    match (cause.as_db_error(), std::error::Error::source(&cause)) {
        (Some(refusal), _) => Error::input(refusal.message()),
        (None, Some(source)) => Error::input(format!("{cause}: {source}")),
        (None, None) => Error::input(cause),
    }
}

/// No message quotes the URL: a character that should have been encoded can put a piece of the
/// password anywhere in it.
fn parse(url: &str) -> Result<(Config, Tls)> {
    let malformed = |what: &str| {
        Error::input(format!("the PostgreSQL URL {what}"))
            .help("in a name or a password, write @ as %40, ? as %3F, & as %26 and % as %25")
    };
    let (login, rest) = url.split_at(url.find('@').map_or(0, |at| at + 1));
    let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
    if address.contains('@') || login.split_once('?').is_some_and(|(_, end)| end.contains('=')) {
        return Err(malformed("has an @ out of place"));
    }
    let parameters = query.split('&').filter(|parameter| !parameter.is_empty());
    let (ours, others): (Vec<_>, Vec<_>) = parameters.partition(|parameter| {
        parameter.split_once('=').is_some_and(|(name, _)| tls::PARAMETERS.contains(&name))
    });
    let config = format!("{login}{address}?{}", others.join("&")).parse();
    let config = config.map_err(|_| malformed("has a bad port, or a bad or unknown parameter"))?;
    let tls = Tls::new(|name| {
        let value = ours.iter().rev().find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        Some(percent_decode_str(value?).decode_utf8_lossy().into_owned())
    });
    Ok((config, tls?))
}

fn open(mut config: Config, tls: &Tls) -> Result<Client> {
    let is_remote = |host: &Host| matches!(host, Host::Tcp(_));
    let uses_tcp = config.get_hosts().iter().any(is_remote) || !config.get_hostaddrs().is_empty();
    let mut faults = Vec::new();
    for &mode in if uses_tcp { tls.attempts } else { &[SslMode::Disable] } {
        let cause = match config.ssl_mode(mode).connect(tls.connector.clone()) {
            Ok(client) => return Ok(client),
            Err(cause) => cause,
        };
        // Another way may suit the server's rules or its TLS, but cures nothing else.
        let source = std::error::Error::source(&cause).and_then(|io| io.downcast_ref());
        let may_help = cause.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION)
            || source.is_some_and(|io: &std::io::Error| {
                use std::io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
                matches!(io.kind(), InvalidData | InvalidInput | UnexpectedEof)
            })
            || config.get_hosts().is_empty();
        faults.push(fault(cause).message().to_owned());
        if !may_help {
            break;
        }
    }
    Err(Error::input(faults.iter().unique().join("; then ")))
}

impl Postgres {
    /// Also returns a name for the database that has no password in it.
    pub fn connect(url: &str) -> Result<(Postgres, String)> {
        let (mut config, tls) = parse(url)?;
        let name = format!("postgres:{}", config.get_dbname().unwrap_or_default());
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_TIMEOUT);
        }
        if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
            config.password(password);
        }
        let mut client = open(config, &tls).map_err(|error| error.at(Place::file(&name)))?;
        client.batch_execute(SESSION).map_err(|cause| fault(cause).at(Place::file(&name)))?;
        Ok((Postgres(client), name))
    }
}

fn natural(text: &str, kind: &Type) -> Cell {
    match *kind {
        Type::INT2 | Type::INT4 | Type::INT8 => Cell::new(text, xsd::INTEGER),
        Type::FLOAT4 | Type::FLOAT8 if let Ok(number) = text.parse() => Cell::double(number),
        Type::NUMERIC if text.contains('.') => {
            Cell::new(text.trim_end_matches('0').trim_end_matches('.'), xsd::DECIMAL)
        }
        Type::NUMERIC => Cell::new(text, xsd::DECIMAL),
        Type::BOOL => Cell::new((text == "t").to_string(), xsd::BOOLEAN),
        Type::DATE => Cell::new(text, xsd::DATE),
        Type::TIME => Cell::new(text, xsd::TIME),
        Type::TIMESTAMP | Type::TIMESTAMPTZ => {
            Cell::new(text.replacen(' ', "T", 1).replace("+00", "Z"), xsd::DATE_TIME)
        }
        Type::BYTEA => Cell::new(text.trim_start_matches("\\x").to_uppercase(), xsd::HEX_BINARY),
        _ => Cell::new(text, xsd::STRING),
    }
}

impl Connection for Postgres {
    fn tables(&mut self) -> Result<Vec<String>> {
        Ok(self.0.query(TABLES, &[]).map_err(fault)?.iter().map(|row| row.get(0)).collect())
    }

    fn keys(&mut self, table: &str) -> Result<Vec<DeclaredKey>> {
        let key = |row: &postgres::Row| DeclaredKey {
            is_primary: row.get(0),
            columns: row.get(1),
            target: row.get(2),
            target_columns: row.get(3),
        };
        Ok(self.0.query(KEYS, &[&quoted(table)]).map_err(fault)?.iter().map(key).collect())
    }

    fn header(&mut self, query: &str) -> Result<Vec<String>> {
        let statement = self.0.prepare(query).map_err(fault)?;
        let header =
            statement.columns().iter().map(|column| column.name().to_owned()).collect_vec();
        if header.is_empty() { Err(no_query()) } else { Ok(header) }
    }

    fn for_each_row(&mut self, query: &str, visit: &mut Visitor) -> Result<()> {
        let statement = self.0.prepare(query).map_err(fault)?;
        for message in self.0.simple_query(query).map_err(fault)? {
            if let SimpleQueryMessage::Row(row) = message {
                let columns = statement.columns().iter().enumerate();
                let cells = columns.map(|(at, column)| Some(natural(row.get(at)?, column.type_())));
                visit(&cells.collect_vec())?;
            }
        }
        Ok(())
    }

    fn is_case_sensitive(&self) -> bool {
        true
    }
}

//! PostgreSQL, within one read-only transaction.

use std::time::Duration;

use itertools::Itertools;
use oxrdf::vocab::xsd;
use postgres::types::Type;
use postgres::{Client, Config, NoTls, SimpleQueryMessage};

use super::{Cell, Connection, DeclaredKey, Visitor, no_query, quoted};
use crate::error::{Error, Result};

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

impl Postgres {
    /// Also returns a name for the database that has no password in it.
    pub fn connect(url: &str) -> Result<(Postgres, String)> {
        let mut config: Config = url.parse().map_err(fault)?;
        let name = format!("postgres:{}", config.get_dbname().unwrap_or_default());
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_TIMEOUT);
        }
        if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
            config.password(password);
        }
        let client = config
            .connect(NoTls)
            .and_then(|mut client| client.batch_execute(SESSION).map(|()| client));
        let client = client.map_err(|cause| Error::io(&name, fault(cause).message()))?;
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

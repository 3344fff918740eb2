//! The global flags, resolved once.

use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use anstream::AutoStream;
use ibid::advice::LIST_PROJECTS;
use ibid::jiff::ZonedDateTime;
use ibid::request::clock;
use ibid::{Ibid, Options};
use serde::Serialize;

use crate::args::Global;
use crate::output::complain;
use crate::progress::Bars;

pub struct Context {
    pub json: bool,
    /// Drops colours when piped, or under `NO_COLOR`.
    pub out: BufWriter<AutoStream<io::Stdout>>,
    pub bars: Arc<Bars>,
    pub options: Options,
    /// For a store in a temporary home, which is in no database.
    pub scratch_options: Options,
    #[cfg(all(feature = "serve", feature = "postgres"))]
    pub database: Option<ibid::Database>,
    #[cfg(feature = "serve")]
    pub user: String,
    pub viewpoint: Option<String>,
    pub fixed_now: Option<ZonedDateTime>,
}

impl Context {
    pub fn new(global: Global) -> ibid::Result<Self> {
        let bars = Arc::new(Bars::default());
        let observer = Arc::clone(&bars);
        let mut options = Ibid::options().user(&global.user).on_progress(move |progress| observer.show(progress));
        if let Some(home) = &global.home {
            options = options.home(home);
        }
        // An empty variable is an unset one.
        let url = global.database.as_deref().filter(|url| !url.is_empty());
        let scratch_options = options.clone();
        #[cfg(feature = "postgres")]
        let database = url.map(|url| database(url, &global)).transpose()?;
        #[cfg(feature = "postgres")]
        let options = database.iter().cloned().fold(options, Options::database);
        // Using a folder in its place would put a user's words where nobody looks for them.
        if url.is_some() && !cfg!(feature = "postgres") {
            let advice = "this ibid was built without PostgreSQL. Build it with the feature `postgres`";
            return Err(ibid::Error::Invalid(advice.into()));
        }
        let fixed_now = global.now.map(|text| clock(Some(&text), &ZonedDateTime::now())).transpose()?;
        // JSON holds no colours, and must reach its reader byte for byte.
        let stdout = if global.json { AutoStream::always_ansi(io::stdout()) } else { AutoStream::auto(io::stdout()) };
        Ok(Self {
            json: global.json,
            out: BufWriter::new(stdout),
            bars,
            options,
            scratch_options,
            #[cfg(all(feature = "serve", feature = "postgres"))]
            database,
            #[cfg(feature = "serve")]
            user: global.user,
            viewpoint: global.viewpoint,
            fixed_now,
        })
    }

    pub fn open(&self) -> ibid::Result<Ibid> {
        self.open_with(self.options.clone())
    }

    pub fn open_with(&self, options: Options) -> ibid::Result<Ibid> {
        let ibid = self.viewing(options.open()?);
        if let Some(project) = self.viewpoint.as_ref().filter(|project| matches!(ibid.has_project(project), Ok(false)))
        {
            let note =
                format!("there is no such project as {project:?} yet, so it reads as a new, open one. {LIST_PROJECTS}");
            complain("note", &note);
        }
        Ok(ibid)
    }

    /// With the clock and the viewpoint of the flags.
    pub fn viewing(&self, ibid: Ibid) -> Ibid {
        let ibid = self.fixed_now.iter().fold(ibid, |ibid, now| ibid.at(now.clone()));
        self.viewpoint.iter().fold(ibid, |ibid, project| ibid.within(project))
    }

    pub fn now(&self) -> ZonedDateTime {
        self.fixed_now.clone().unwrap_or_else(ZonedDateTime::now)
    }

    /// Prints `value` as JSON, or as `for_people` writes it.
    pub fn print<T: Serialize>(
        &mut self,
        value: &T,
        for_people: impl FnOnce(&mut dyn Write, &T) -> io::Result<()>,
    ) -> io::Result<()> {
        self.bars.clear();
        if self.json { self.print_json(value) } else { for_people(&mut self.out, value) }
    }

    pub fn print_json(&mut self, value: &impl Serialize) -> io::Result<()> {
        crate::output::write_json(&mut self.out, value)
    }
}

#[cfg(feature = "postgres")]
fn database(url: &str, global: &Global) -> ibid::Result<ibid::Database> {
    use ibid::Database;
    let database = Database::new(url)?.cache_mib(global.cache_size.unwrap_or(Database::CACHE_MIB));
    database.connections(global.database_connections.unwrap_or(Database::CONNECTIONS))
}

impl Drop for Context {
    fn drop(&mut self) {
        self.bars.clear();
    }
}

//! Programs that take sources and a destination.

use std::slice::from_ref;

use svs_sdk::matcher::{Action, Copies, Placement, Target};

use super::files::{Base, Writing, is_device};
use crate::argument::Argument;
use crate::options::{Options, Style};
use crate::paths;
use crate::shell::Shell;

macro_rules! grammar {
    ($own:literal) => {
        concat!("backup? b S,suffix= t,target-directory= T,no-target-directory v,verbose ", $own)
    };
}

pub struct Transfer<'a> {
    pub sources: &'a [Argument],
    destination: &'a Argument,
    placement: Placement,
    pub overwrites: bool,
}

impl<'a> Transfer<'a> {
    pub fn read(options: &'a Options) -> Option<Self> {
        let (destination, sources) = match options.value("target-directory") {
            Some(directory) => (directory, options.operands.as_slice()),
            None => options.operands.split_last()?,
        };
        let several = sources.iter().filter(|source| source.is_known()).count() > 1;
        let placement = if options.has("no-target-directory") {
            Placement::AsNamed
        } else if options.has("target-directory")
            || several
            || paths::names_directory(&destination.text)
        {
            Placement::IntoDirectory
        } else {
            Placement::WhicheverExists
        };
        let spares =
            matches!(
                options.last_of(&["force", "interactive", "no-clobber"]),
                Some("interactive" | "no-clobber")
            ) || options.value("update").is_some_and(|which| which.text.starts_with("none"));
        (!sources.is_empty()).then_some(Self {
            sources,
            destination,
            placement,
            overwrites: !spares,
        })
    }

    pub fn record(&self, shell: &mut Shell, directory: &str, writing: Writing) {
        let Self { mut placement, overwrites, .. } = *self;
        if placement == Placement::WhicheverExists
            && let Some(is_directory) = shell.copy_to(directory, self.destination)
        {
            placement = if is_directory { Placement::IntoDirectory } else { Placement::AsNamed };
        }
        if is_device(directory, self.destination) {
            return;
        }
        let base = Base::new(directory, self.sources.iter().chain([self.destination]));
        let sources = shell.spell(&base, self.sources);
        let Some(destination) = shell.spell(&base, from_ref(self.destination)).pop() else {
            return;
        };
        if !sources.is_empty() {
            let Writing { recursive, follows_links, .. } = writing;
            let copies =
                Copies { sources, destination, placement, recursive, overwrites, follows_links };
            shell.affect(writing, base, Target::Copies(copies));
        } else if overwrites && placement != Placement::IntoDirectory {
            // Whatever the source is, a destination that is a file is overwritten.
            shell.write_files_in(
                directory,
                Writing { recursive: false, ..writing },
                from_ref(self.destination),
            );
        }
    }

    fn record_here(&self, shell: &mut Shell, writing: Writing) {
        self.record(shell, &shell.state.directory.clone(), writing);
    }
}

/// These put a new file in the destination's place, rather than write through it.
pub fn replacing(cause: &'static str, recursive: bool) -> Writing {
    Writing { recursive, follows_links: false, ..Writing::new(Action::Replace, cause) }
}

pub fn cp(shell: &mut Shell, arguments: &[Argument]) {
    let grammar = grammar!(
        "a,archive attributes-only copy-contents d debug f,force i,interactive H l,link L,dereference n,no-clobber \
        P,no-dereference p preserve? no-preserve= parents R,r,recursive reflink? remove-destination sparse= \
        strip-trailing-slashes s,symbolic-link u update? x,one-file-system Z context? keep-directory-symlink c X"
    );
    let Some(options) = shell.options(grammar, Style::Gnu, arguments) else { return };
    let Some(mut transfer) = Transfer::read(&options) else { return };
    // Unlike in `mv`, `-f` does not undo `-n` or `-i`.
    transfer.overwrites &= !options.has_any(&["no-clobber", "interactive", "attributes-only"]);
    transfer.overwrites &= !options.has_any(&["link", "symbolic-link"]) || options.has("force");
    let recursive = options.has_any(&["recursive", "archive"]);
    let writing =
        Writing { follows_links: !options.has("remove-destination"), ..replacing("cp", recursive) };
    if !options.has("parents") {
        return transfer.record_here(shell, writing);
    }
    for source in transfer.sources {
        let parent = source
            .place()
            .trim_end_matches('/')
            .rsplit_once('/')
            .map(|(parent, _)| format!("/{parent}"));
        if source.glob.is_some() || !shell.spend(transfer.destination.text.len()) {
            shell.mark_opaque();
            continue;
        }
        let destination = &transfer.destination.with_suffix(&parent.unwrap_or_default());
        Transfer {
            sources: from_ref(source),
            destination,
            placement: Placement::IntoDirectory,
            ..transfer
        }
        .record_here(shell, writing);
    }
}

pub fn mv(shell: &mut Shell, arguments: &[Argument]) {
    let grammar = grammar!(
        "debug f,force i,interactive n,no-clobber no-copy strip-trailing-slashes u update? Z,context h"
    );
    let Some(options) = shell.options(grammar, Style::Gnu, arguments) else { return };
    let Some(transfer) = Transfer::read(&options) else { return shell.mark_opaque() };
    transfer.record_here(shell, replacing("mv", true));
    shell.write_files(
        Writing { recursive: true, ..Writing::new(Action::Discard, "mv") },
        transfer.sources,
    );
}

pub fn ln(shell: &mut Shell, arguments: &[Argument]) {
    let grammar = grammar!(
        "d,F,directory f,force i,interactive L,logical n,h,no-dereference P,physical r,relative s,symbolic"
    );
    let Some(mut options) = shell.options(grammar, Style::Gnu, arguments) else { return };
    if options.operands.len() == 1 && !options.has("target-directory") {
        options.operands.push(Argument::new("."));
    }
    let Some(mut transfer) = Transfer::read(&options) else { return };
    transfer.overwrites &= options.has_any(&["force", "b", "backup"]);
    if options.has("no-dereference") && transfer.placement == Placement::WhicheverExists {
        transfer.placement = Placement::AsNamed;
    }
    transfer.record_here(shell, replacing("ln", false));
}

pub fn install(shell: &mut Shell, arguments: &[Argument]) {
    let grammar = grammar!(
        "c C,compare d,directory D debug g,group= m,mode= o,owner= p,preserve-timestamps s,strip strip-program= \
        preserve-context Z context?"
    );
    let options =
        shell.options(grammar, Style::Gnu, arguments).filter(|options| !options.has("directory"));
    if let Some(transfer) = options.as_ref().and_then(Transfer::read) {
        transfer.record_here(shell, replacing("install", false));
    }
}

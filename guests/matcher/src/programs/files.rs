//! Programs that write or remove the files they name.

use svs_sdk::matcher::{Action, Effect, Files, Target, Word};

use crate::argument::{Argument, START, TOP, UNKNOWN};
use crate::options::{Options, Style};
use crate::shell::Shell;
use crate::{limits, paths};

#[derive(Clone, Copy)]
pub struct Writing {
    pub action: Action,
    pub cause: &'static str,
    pub recursive: bool,
    pub follows_links: bool,
    pub leaves_work: bool,
}

impl Writing {
    pub fn new(action: Action, cause: &'static str) -> Self {
        Self {
            action,
            cause,
            recursive: false,
            follows_links: action != Action::Discard,
            leaves_work: true,
        }
    }
}

/// The `directory` of an effect, and the way to spell its paths.
pub struct Base {
    published: String,
    /// Set when the paths cannot all be relative to the working directory, and so carry it themselves.
    prefix: Option<String>,
}

impl Base {
    pub fn new<'a>(directory: &str, mut paths: impl Iterator<Item = &'a Argument> + Clone) -> Self {
        let root = |path: &Argument| {
            if paths::is_rooted(&path.text) { &path.text } else { directory }.chars().next()
        };
        let starts_at = |place| paths.clone().any(|path| root(path) == Some(place));
        if starts_at(TOP) && !starts_at(START) {
            return Self { published: paths::PUBLISHED_TOP.into(), prefix: Some(directory.into()) };
        }
        match paths::publish(directory).filter(|_| !paths.any(|path| path.text.starts_with(START)))
        {
            Some(published) => Self { published, prefix: None },
            None => Self { published: ".".into(), prefix: Some(directory.into()) },
        }
    }
}

pub fn is_device(directory: &str, path: &Argument) -> bool {
    paths::join(directory, path).text.starts_with("/dev/")
}

impl Shell {
    /// Whether a copy's destination is a directory, if the line has made or removed it.
    pub(super) fn copy_to(&mut self, directory: &str, path: &Argument) -> Option<bool> {
        let path = paths::enter(directory, &path.text);
        let is_directory = *self.directories.get(&path)?;
        if !is_directory {
            self.directories.remove(&path);
        }
        Some(is_directory)
    }

    /// Making a directory makes its parents too.
    fn note_directories(&mut self, names: &[Argument], exist: bool) {
        for name in names.iter().filter_map(Argument::literal) {
            let path = paths::enter(&self.state.directory, name);
            let parents = path.match_indices('/').filter(|_| exist).map(|(end, _)| &path[..end]);
            for directory in parents.chain([&*path]).filter(|it| !it.contains(UNKNOWN)) {
                if !self.spend(limits::STEP + directory.len()) {
                    return;
                }
                self.directories.insert(directory.into(), exist);
            }
        }
    }

    /// The words for those of `paths` that are known.
    pub(super) fn spell(&mut self, base: &Base, paths: &[Argument]) -> Vec<Word> {
        let spell = |path: &Argument| {
            let word = match &base.prefix {
                Some(directory) if base.published == paths::PUBLISHED_TOP => {
                    paths::word(&paths::seen_from_top(paths::join(directory, path)))
                }
                Some(directory) => paths::word(&paths::join(directory, path)),
                None => paths::word(path),
            };
            self.script.opaque |= word.is_none();
            word
        };
        paths.iter().filter(|path| !path.text.is_empty()).filter_map(spell).collect()
    }

    pub(super) fn affect(&mut self, writing: Writing, base: Base, target: Target) {
        let Writing { action, cause, leaves_work, .. } = writing;
        self.script.effects.push(Effect {
            action,
            target,
            directory: base.published,
            cause: cause.into(),
            leaves_work,
        });
    }

    pub fn write_files(&mut self, writing: Writing, paths: &[Argument]) {
        self.write_files_in(&self.state.directory.clone(), writing, paths);
    }

    pub(super) fn write_files_in(&mut self, directory: &str, writing: Writing, paths: &[Argument]) {
        let files: Vec<_> =
            paths.iter().filter(|path| !is_device(directory, path)).cloned().collect();
        let base = Base::new(directory, files.iter());
        let paths = self.spell(&base, &files);
        if !paths.is_empty() {
            let Writing { recursive, follows_links, .. } = writing;
            self.affect(writing, base, Target::Files(Files { paths, recursive, follows_links }));
        }
    }
}

pub fn rm(shell: &mut Shell, arguments: &[Argument]) {
    let grammar = "f,force i I interactive? one-file-system no-preserve-root preserve-root? r,R,recursive d,dir \
        v,verbose P x";
    let Some(options) = shell.options(grammar, Style::Gnu, arguments) else { return };
    let asks = match options.last_of(&["force", "i", "interactive"]) {
        Some("interactive") => {
            options.value("interactive").is_none_or(|when| matches!(&*when.text, "always" | "yes"))
        }
        last => last == Some("i"),
    };
    // With nothing piped in, nobody answers the question.
    if asks && shell.input.is_none() {
        return shell.mark_opaque();
    }
    let writing =
        Writing { recursive: options.has("recursive"), ..Writing::new(Action::Discard, "rm") };
    shell.write_files(writing, &options.operands);
    if writing.recursive {
        shell.note_directories(&options.operands, false);
    }
}

pub fn unlink(shell: &mut Shell, arguments: &[Argument]) {
    if let Some(options) =
        shell.options("", Style::Gnu, arguments).filter(|options| options.operands.len() == 1)
    {
        shell.write_files(Writing::new(Action::Discard, "rm"), &options.operands);
    }
}

pub fn mkdir(shell: &mut Shell, arguments: &[Argument]) {
    let options = Options::parse("m,mode= p,parents v,verbose Z context?", Style::Gnu, arguments);
    shell.note_directories(&options.operands, true);
}

pub fn tee(shell: &mut Shell, arguments: &[Argument]) {
    let Some(options) =
        shell.options("a,append i,ignore-interrupts p output-error?", Style::Gnu, arguments)
    else {
        return;
    };
    let action = if options.has("append") { Action::Edit } else { Action::Replace };
    shell.write_files(Writing::new(action, "tee"), &options.operands);
}

pub fn touch(shell: &mut Shell, arguments: &[Argument]) {
    let grammar = "a c,no-create d,date= f h,no-dereference m r,reference= t= time= A=";
    let Some(mut options) = shell.options(grammar, Style::Gnu, arguments) else { return };
    options.operands.retain(|file| file.text != "-");
    let writing = Writing {
        follows_links: !options.has("no-dereference"),
        ..Writing::new(Action::Edit, "touch")
    };
    shell.write_files(writing, &options.operands);
}

pub fn truncate(shell: &mut Shell, arguments: &[Argument]) {
    let options =
        shell.options("c,no-create o,io-blocks r,reference= s,size=", Style::Gnu, arguments);
    if let Some(options) = options.filter(|options| options.has_any(&["size", "reference"])) {
        shell.write_files(Writing::new(Action::Replace, "truncate"), &options.operands);
    }
}

pub fn dd(shell: &mut Shell, arguments: &[Argument]) {
    let Some(options) = shell.options("", Style::Gnu, arguments) else { return };
    let values =
        |key| options.operands.iter().filter_map(move |operand| operand.text.strip_prefix(key));
    let keeps_rest = values("conv=").any(|flags| flags.split(',').any(|flag| flag == "notrunc"));
    if let Some(file) = values("of=").next_back() {
        let action = if keeps_rest { Action::Edit } else { Action::Replace };
        shell.write_files(Writing::new(action, "dd"), &[Argument::new(file)]);
    }
}

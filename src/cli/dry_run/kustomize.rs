//! Builds a Kustomize folder. Its files as they stand lack the patches, one of which may reset a class.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use crate::cli::diagnostics::Diagnostics;
use crate::cli::object::Object;
use crate::cli::source::{self, Source};

/// The names that Kustomize looks for.
const NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// What would be applied.
#[derive(Debug, clap::Args)]
pub struct Manifests {
    /// Upboxes and UpboxSets, and any VPCs and Secrets that they need; - is standard input. A folder with a kustomization is built
    #[arg(value_name = "FILE", required_unless_present_any = ["kustomize", "filename"])]
    files: Vec<PathBuf>,

    /// The same as FILE, as kubectl spells it
    #[arg(short, long, value_name = "FILE")]
    filename: Vec<PathBuf>,

    /// Build this folder with `kubectl kustomize`, as `kubectl apply -k` does
    #[arg(short, long, value_name = "DIR")]
    kustomize: Vec<PathBuf>,
}

impl Manifests {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().chain(&self.filename)
    }

    /// The one file, if that is all that is given.
    pub fn only_file(&self) -> Option<&Path> {
        let mut files = self.files();
        let first = files
            .next()
            .filter(|it| it.is_file() && self.kustomize.is_empty())?;
        files.next().is_none().then_some(first)
    }

    pub fn read(&self, diagnostics: &mut Diagnostics) -> Result<Vec<Object>> {
        let mut objects = Vec::new();
        for folder in &self.kustomize {
            objects.extend(build(folder, diagnostics)?);
        }
        for path in self.files() {
            let parent = path.parent().filter(|it| !it.as_os_str().is_empty());
            let parent = parent.unwrap_or(Path::new("."));
            if has_kustomization(path) {
                objects.extend(build(path, diagnostics)?);
            } else if NAMES.iter().any(|it| path.ends_with(it)) {
                objects.extend(build(parent, diagnostics)?);
            } else {
                if path.is_file() && has_kustomization(parent) {
                    diagnostics.warning(format_args!(
                        "{} is read without the kustomization beside it; if you apply that, pass -k {}",
                        path.display(),
                        parent.display()
                    ));
                }
                objects.extend(Object::read_all([path], diagnostics)?);
            }
        }
        ensure_all_built(&objects)?;
        Ok(objects)
    }
}

fn has_kustomization(folder: &Path) -> bool {
    NAMES.iter().any(|it| folder.join(it).is_file())
}

fn build(folder: &Path, diagnostics: &mut Diagnostics) -> Result<Vec<Object>> {
    let name = source::name_of(folder);
    let mut command = Command::new("kubectl");
    command
        .args(["kustomize", "--"])
        .arg(folder)
        .stderr(Stdio::inherit());
    let output = command.output().with_context(|| {
        format!("cannot run kubectl to build {name}; install it, or pipe in the output of `kustomize build`")
    })?;
    ensure!(output.status.success(), "`kubectl kustomize {name}` failed");
    Object::parse(&Source::printed(name, &output.stdout)?, diagnostics)
}

/// As after `cat overlay/*.yaml`.
fn ensure_all_built(objects: &[Object]) -> Result<()> {
    match objects
        .iter()
        .find(|it| it.group() == "kustomize.config.k8s.io")
    {
        Some(Object { file, .. }) => {
            bail!(
                "{file} holds a kustomization, which may patch the class; pass its folder with -k"
            )
        }
        None => Ok(()),
    }
}

//! The crate's modules depend on one another in one direction, at every depth.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::visit::{self, Visit};

/// Each may use only those after it.
const LAYERS: &str = "internals api cli server function upboxset upbox step status spec first_boot aws problem xr names digest crossplane";

/// A module or an item, from the root of the crate.
type Name = Vec<String>;

#[derive(Default)]
struct Module {
    /// What its `use` items bring in, by the name that each has there.
    imports: BTreeMap<String, Name>,
    /// Every path that it uses.
    paths: Vec<Name>,
}

impl Module {
    fn import(&mut self, tree: &syn::UseTree, mut path: Name) {
        let (last, name) = match tree {
            syn::UseTree::Path(it) => {
                path.push(it.ident.to_string());
                return self.import(&it.tree, path);
            }
            syn::UseTree::Group(it) => {
                return it.items.iter().for_each(|it| self.import(it, path.clone()));
            }
            syn::UseTree::Glob(_) => return self.paths.push(path),
            syn::UseTree::Name(it) => (&it.ident, &it.ident),
            syn::UseTree::Rename(it) => (&it.ident, &it.rename),
        };
        path.extend((last != "self").then(|| last.to_string()));
        self.imports.insert(name.to_string(), path.clone());
        self.paths.push(path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        let count = self.paths.len();
        self.import(&item.tree, Name::new());
        // What a module only passes on counts as used by whoever takes it from there.
        if !matches!(item.vis, syn::Visibility::Inherited) {
            self.paths.truncate(count);
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let path = Name::from_iter(path.segments.iter().map(|it| it.ident.to_string()));
        self.paths.extend(Some(path).filter(|it| it.len() > 1));
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if item.ident != "tests" {
            visit::visit_item_mod(self, item);
        }
    }
}

struct Crate(BTreeMap<Name, Module>);

impl Crate {
    fn read() -> Self {
        let mut modules = Self(BTreeMap::new());
        modules.add(Path::new("src"), &[]);
        modules
    }

    fn add(&mut self, folder: &Path, parent: &[String]) {
        for path in fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()) {
            let stem = path.file_stem().unwrap().to_str().unwrap();
            let mut name = parent.to_vec();
            name.extend((!matches!(stem, "mod" | "lib")).then(|| stem.into()));
            if path.is_dir() {
                self.add(&path, &name);
            } else if path.extension().unwrap() == "rs" && stem != "main" {
                let file = syn::parse_file(&fs::read_to_string(&path).unwrap()).unwrap();
                self.0.entry(name).or_default().visit_file(&file);
            }
        }
    }

    /// The module that defines what `path` means in the module `at`. `None` outside the crate.
    fn resolve(&self, mut at: Name, path: &[String]) -> Option<Name> {
        for (index, segment) in path.iter().enumerate() {
            let child = [&at[..], std::slice::from_ref(segment)].concat();
            match (segment.as_str(), self.0[&at].imports.get(segment)) {
                ("crate", _) => at.clear(),
                ("super", _) => _ = at.pop(),
                ("self", _) => {}
                _ if self.0.contains_key(&child) => at = child,
                (_, Some(import)) if index > 0 => return self.resolve(at, import),
                _ => return (index > 0).then_some(at),
            }
        }
        Some(at)
    }

    fn uses(&self) -> impl Iterator<Item = (&Name, Name)> {
        self.0.iter().flat_map(move |(name, module)| {
            let used = module.paths.iter();
            used.filter_map(move |it| Some((name, self.resolve(name.clone(), it)?)))
        })
    }
}

#[test]
fn no_module_uses_one_that_comes_before_it() {
    let place = |name: &Name| {
        let place = LAYERS.split(' ').position(|it| it == name[0]);
        place.unwrap_or_else(|| panic!("{} has no layer", name[0]))
    };
    for (user, used) in Crate::read().uses() {
        assert!(place(user) <= place(&used), "{user:?} uses {used:?}");
    }
}

#[test]
fn the_commands_reach_the_steps_only_through_function_run() {
    let modules = Crate::read();
    let used = modules.uses().filter(|(user, _)| user[0] == "cli");
    let used = BTreeSet::from_iter(used.map(|(_, used)| used[0].clone()));
    assert!(used.contains("function") && used.contains("status"));
    for hidden in ["upbox", "upboxset", "step", "server"] {
        assert!(!used.contains(hidden), "cli uses {hidden}");
    }
}

#[test]
fn no_modules_use_one_another_in_a_circle() {
    // Two that are deep in different folders count as those folders.
    let mut edges = BTreeSet::new();
    for (user, used) in Crate::read().uses().filter(|(user, used)| *user != used) {
        let depth = user.iter().zip(&used).take_while(|(a, b)| a == b).count();
        let sibling = |name: &Name| name[..name.len().min(depth + 1)].join("::");
        edges.insert((sibling(user), sibling(&used)));
    }
    assert!(edges.len() > 300, "{}", edges.len());
    // An edge is on a circle only if one leads to it and another goes on from it.
    loop {
        let (users, used): (BTreeSet<_>, BTreeSet<_>) = edges.iter().cloned().unzip();
        let count = edges.len();
        edges.retain(|(from, to)| used.contains(from) && users.contains(to));
        if edges.len() == count {
            break;
        }
    }
    assert!(edges.is_empty(), "{edges:?}");
}

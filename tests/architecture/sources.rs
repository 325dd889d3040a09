//! A crate's source files, less their tests, and which of them use which.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{ImplItem, Item, UseTree, Visibility};

#[derive(Default)]
pub struct File {
    pub text: String,
    /// Without comments or literals, with a space after each token, and with every bracket round.
    pub code: String,
    pub is_folder: bool,
    /// What each name that a `use` brings in stands for.
    bindings: BTreeMap<String, String>,
    /// Every path that it names, but those that it only passes on with `pub use`. A method call is `.name`.
    pub paths: BTreeSet<String>,
    /// The type and name of each function in an inherent `impl`.
    methods: Vec<(String, String)>,
}

/// By module path, such as `crate::engine::api`.
pub struct Sources(pub BTreeMap<String, File>);

impl Sources {
    pub fn read(folder: &str) -> Sources {
        let mut sources = Sources(BTreeMap::new());
        sources.add("crate", &Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).join("lib.rs"));
        sources
    }

    fn add(&mut self, module: &str, path: &Path) {
        let text = std::fs::read_to_string(path).unwrap();
        let mut file = File { is_folder: path.ends_with("mod.rs"), ..File::default() };
        for item in syn::parse_file(&text).unwrap().items {
            let tokens = item.to_token_stream();
            if ["# [cfg (test)]", "# [cfg (all (test"].iter().any(|start| tokens.to_string().starts_with(start)) {
                continue;
            }
            match &item {
                Item::Mod(child) if child.content.is_none() => {
                    let as_file = path.with_file_name(format!("{}.rs", child.ident));
                    let as_folder = path.with_file_name(child.ident.to_string()).join("mod.rs");
                    self.add(
                        &format!("{module}::{}", child.ident),
                        if as_file.exists() { &as_file } else { &as_folder },
                    );
                }
                Item::Use(it) => file.bind("", &it.tree, matches!(it.vis, Visibility::Inherited)),
                _ => file.scan(tokens),
            }
            if let Item::Impl(it) = &item
                && it.trait_.is_none()
                && let syn::Type::Path(owner) = &*it.self_ty
            {
                let names =
                    it.items.iter().filter_map(|it| if let ImplItem::Fn(it) = it { Some(&it.sig.ident) } else { None });
                file.methods.extend(names.map(|name| (owner.path.segments[0].ident.to_string(), name.to_string())));
            }
        }
        self.0.insert(module.to_owned(), File { text, ..file });
    }

    /// The file that defines what a path in `module` names, through any re-exports. `None` for another crate's.
    fn resolve(&self, module: &str, path: &str) -> Option<String> {
        let (first, rest) = path.split_once("::").unwrap_or((path, ""));
        let child = format!("{module}::{first}");
        let next = match first {
            "" => return Some(module.to_owned()),
            "crate" => "crate",
            "super" => module.rsplit_once("::")?.0,
            _ if self.0.contains_key(&child) && (!rest.is_empty() || !self.0[module].bindings.contains_key(first)) => {
                &child
            }
            _ => {
                // A crate can have an item of its own name, as in `anyhow::anyhow`.
                let is_foreign =
                    |bound: &String| bound.split("::").next() == Some(first) && !self.0.contains_key(&child);
                let bound = self.0[module].bindings.get(first).filter(|bound| !is_foreign(bound))?;
                return self.resolve(module, format!("{bound}::{rest}").trim_end_matches("::"));
            }
        };
        Some(self.resolve(next, rest).unwrap_or(next.to_owned()))
    }

    /// Each pair of a file and another that it uses. Calling a method uses the file of its `impl`, which no `use` shows.
    /// Types are not worked out, so any call of that name counts, in a file that names the type.
    pub fn imports(&self) -> BTreeSet<(String, String)> {
        let mut imports = BTreeSet::new();
        for (module, file) in &self.0 {
            let used: BTreeSet<String> = file.paths.iter().filter_map(|path| self.resolve(module, path)).collect();
            for (other, other_file) in &self.0 {
                let calls = |(owner, name): &(String, String)| {
                    let is_called = [".", "Self::", &format!("{owner}::")]
                        .iter()
                        .any(|it| file.paths.contains(&format!("{it}{name}")));
                    let home = || self.resolve(other, owner).unwrap_or(other.clone());
                    is_called
                        && file.paths.contains(owner)
                        && home() == self.resolve(module, owner).unwrap_or(module.clone())
                };
                if other != module && (used.contains(other) || other_file.methods.iter().any(calls)) {
                    imports.insert((module.clone(), other.clone()));
                }
            }
        }
        imports
    }
}

impl File {
    fn bind(&mut self, prefix: &str, tree: &UseTree, is_own: bool) {
        let (last, name) = match tree {
            UseTree::Path(it) => return self.bind(&format!("{prefix}{}::", it.ident), &it.tree, is_own),
            UseTree::Group(it) => return it.items.iter().for_each(|tree| self.bind(prefix, tree, is_own)),
            UseTree::Glob(_) => ("self".to_owned(), None),
            UseTree::Name(it) => (it.ident.to_string(), None),
            UseTree::Rename(it) => (it.ident.to_string(), Some(it.rename.to_string())),
        };
        let path = format!("{prefix}{last}").trim_end_matches("::self").to_owned();
        if is_own {
            self.paths.insert(path.clone());
        }
        self.bindings.insert(name.unwrap_or_else(|| path.rsplit("::").next().unwrap().to_owned()), path);
    }

    /// Tokens, and not syntax, so that what is inside a macro counts too.
    fn scan(&mut self, tokens: TokenStream) {
        let mut path = String::new();
        for token in tokens {
            let word = token.to_string();
            match token {
                TokenTree::Ident(_) if path.ends_with("::") || path == "." => path += &word,
                TokenTree::Punct(_) if word == ":" && !path.is_empty() => path += &word,
                _ => {
                    let is_call = matches!(&token, TokenTree::Group(it) if it.delimiter() == Delimiter::Parenthesis);
                    if is_call || !path.starts_with('.') {
                        self.paths.insert(path.trim_end_matches(':').to_owned());
                    }
                    path =
                        if matches!(token, TokenTree::Ident(_)) || word == "." { word.clone() } else { String::new() };
                }
            }
            match token {
                TokenTree::Group(_) if self.code.ends_with("pub ") => {}
                TokenTree::Group(group) => {
                    self.code += "( ";
                    self.scan(group.stream());
                    self.code += ") ";
                }
                TokenTree::Literal(_) => {}
                _ => self.code += &format!("{word} "),
            }
        }
        // No call ends a group, so a `.name` here is a field.
        self.paths.extend((!path.starts_with('.')).then_some(path));
        self.paths.remove("");
    }
}

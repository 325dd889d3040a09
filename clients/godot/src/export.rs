//! Puts a project's plans in its exports. Godot leaves out every file that is not a resource.

use std::collections::BTreeMap;

use godot::classes::{EditorExportPlugin, EditorPlugin, IEditorExportPlugin, IEditorPlugin};
use godot::prelude::*;
use toml::de::DeTable;

use crate::plan_files::{plans_at, read};

#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorPlugin)]
struct ErgoEditorPlugin {
    exporter: Option<Gd<ErgoPlanExporter>>,
    base: Base<EditorPlugin>,
}

#[godot_api]
impl IEditorPlugin for ErgoEditorPlugin {
    fn enter_tree(&mut self) {
        let exporter = ErgoPlanExporter::new_gd();
        self.base_mut().add_export_plugin(&exporter);
        self.exporter = Some(exporter);
    }

    fn exit_tree(&mut self) {
        if let Some(exporter) = self.exporter.take() {
            self.base_mut().remove_export_plugin(&exporter);
        }
    }
}

#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorExportPlugin)]
struct ErgoPlanExporter {
    base: Base<EditorExportPlugin>,
}

#[godot_api]
impl IEditorExportPlugin for ErgoPlanExporter {
    fn get_name(&self) -> GString {
        "ERGO".into()
    }

    fn export_begin(&mut self, _features: PackedStringArray, _is_debug: bool, _path: GString, _flags: u32) {
        let mut wanted = BTreeMap::new();
        for path in plans_at("res://") {
            let mut files = BTreeMap::new();
            // One that cannot be read whole goes too, so that the game names its mistake.
            _ = read(&path, &mut files);
            if files.get(&path).and_then(Option::as_ref).is_some_and(|bytes| is_plan(&path, bytes)) {
                wanted.append(&mut files);
            }
        }
        for (path, bytes) in wanted {
            if let Some(bytes) = bytes {
                self.base_mut().add_file(&path, &bytes.into(), false);
            }
        }
    }

    // Godot calls these only for a plugin that asks to customise, but the `godot` crate requires them.
    fn customize_resource(&mut self, _resource: Gd<Resource>, _path: GString) -> Option<Gd<Resource>> {
        None
    }

    fn customize_scene(&mut self, _scene: Gd<Node>, _path: GString) -> Option<Gd<Node>> {
        None
    }

    fn get_customization_configuration_hash(&self) -> u64 {
        0
    }
}

/// Other TOML files may hold what players must not get.
fn is_plan(path: &str, bytes: &[u8]) -> bool {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let document = DeTable::parse_recoverable(&text).0.into_inner();
    path.to_ascii_lowercase().ends_with(".lap") || document.contains_key("drive") || document.contains_key("use")
}

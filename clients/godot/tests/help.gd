@tool
extends EditorPlugin
## Waits until the editor's help describes all of each class.


func _enter_tree():
	for described in ["ErgoWorld", "ErgoAgent", "ErgoAction"]:
		var page = ""
		while page.is_empty() or "no description" in page:
			page = await help_for(described)
		print("help: ", described)
	get_tree().quit()


func help_for(described):
	var editor = EditorInterface.get_script_editor()
	editor.goto_help("class_name:" + described)
	await get_tree().process_frame
	for label in editor.find_children("*", "RichTextLabel", true, false):
		if described in label.get_parsed_text().get_slice("\n", 0):
			return label.get_parsed_text()
	return ""

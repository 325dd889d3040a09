class_name Character
extends Body
## A body that a plan drives. It chooses nothing: an action's arguments say what to do.

signal respawned

const SAYINGS := {&"call_help": "Help!", &"scream": "Aaah!", &"growl": "Grrr"}

var mind := ErgoAgent.new()
var land: Land
var home: Node2D
var _saying := ""
var _saying_left := 0.0


func _ready() -> void:
	position = home.position
	mind.set_sense("home", home)
	mind.action_started.connect(_on_action_started)
	mind.message.connect(_on_message)
	add_child(mind)


## Each kind adds its own senses.
func sense(_others: Array[Body], _delta: float) -> void:
	mind.set_sense("health", health)


func act(delta: float) -> void:
	_saying_left -= delta
	var action := mind.get_action()
	if not action:
		return
	var with := action.arguments
	var stride: float = with.get("speed", 0.0) * delta
	var goal: Node2D = instance_from_id(with.get("to", 0))
	var centre: Node2D = instance_from_id(with.get("around", 0))
	health = minf(100, health + with.get("heals", 0.0) * delta)
	if goal:
		walk_towards(goal.position, stride)
		if metres_to(goal) <= 1:
			action.done()
	if centre:
		var ahead := centre.position.direction_to(position).rotated(0.5)
		walk_towards(centre.position + ahead * with.radius * Land.METRE, stride)


## The nearest living body that is in view and passes the test, or null.
func nearest(others: Array[Body], metres: float, is_wanted: Callable) -> Body:
	var found: Body
	for other in others:
		if other.health > 0 and metres_to(other) < metres and is_wanted.call(other):
			if Land.is_in_view(position, other.position):
				found = other
				metres = metres_to(other)
	return found


func say(words: String) -> void:
	_saying = words
	_saying_left = 2


func _on_action_started(action: ErgoAction) -> void:
	var with := action.arguments
	var target := instance_from_id(with.get("target", 0)) as Body
	if with.has("damage") and metres_to(target) <= with.reach:
		target.hurt(with.damage)
	if with.has("line"):
		say(with.line.capitalize() + "!")


func _on_message(message: StringName, with: Dictionary) -> void:
	if message in SAYINGS:
		say(SAYINGS[message])
	if with.has("heard_within"):
		made_noise.emit(self, with.heard_within)
	if message == &"respawn":
		respawned.emit()


func _draw() -> void:
	super()
	var action := mind.get_action()
	if action:
		_write(action.name.replace("_", " "), -radius - 6, 11, colour.lightened(0.5))
	if _saying_left > 0:
		_write(_saying, -radius - 20, 15, Color.WHITE)


func _write(words: String, height: float, size: int, ink: Color) -> void:
	var font := ThemeDB.fallback_font
	var place := Vector2(-80, height)
	draw_string_outline(font, place, words, HORIZONTAL_ALIGNMENT_CENTER, 160, size, 4, Color.BLACK)
	draw_string(font, place, words, HORIZONTAL_ALIGNMENT_CENTER, 160, size, ink)

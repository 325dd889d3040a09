class_name Guard
extends Character
## Sees ahead of her, hears all round, and walks the town's round.

const SIGHT := 12.0
const HALF_VIEW := PI / 3

var waypoint := 0
var _post: Node2D
var _noise: Node2D
var _last_seen: Vector2


func _ready() -> void:
	mind.plan = "zone_guard"
	colour = Color("5aa0f0")
	super()
	_post = land.mark(Land.ROUND[waypoint])
	_noise = land.mark(position)
	position = _post.position
	mind.set_sense("waypoint", _post)


func sense(others: Array[Body], delta: float) -> void:
	super(others, delta)
	var foe := nearest(others, SIGHT, _notices)
	mind.set_sense("foe", foe)
	mind.set_sense("foe_distance", metres_to(foe))
	if foe:
		_last_seen = foe.position


func hear(source: Node2D, metres: float) -> void:
	if source != self and metres_to(source) <= metres:
		_noise.position = Land.clear_of_huts(source.position)
		mind.send_event("noise", {"at": _noise})


func act(delta: float) -> void:
	super(delta)
	var action := mind.get_action()
	var doing := action.name if action else &""
	if doing == &"search" and position.distance_to(_last_seen) > Land.METRE:
		walk_towards(_last_seen, 3 * delta)
	elif doing in [&"search", &"look_around", &"stand_watch"]:
		facing = facing.rotated(1.5 * delta)


func _notices(other: Body) -> bool:
	var is_ahead := absf(facing.angle_to(other.position - position)) < HALF_VIEW
	return not (other is Guard or other is Villager) and (is_ahead or metres_to(other) < 3)


func _on_message(message: StringName, with: Dictionary) -> void:
	super(message, with)
	if message == &"next_waypoint":
		waypoint = (waypoint + 1) % Land.ROUND.size()
		_post.position = Land.ROUND[waypoint]


func _exit_tree() -> void:
	_post.queue_free()
	_noise.queue_free()


func _draw() -> void:
	var action := mind.get_action()
	var tints := {&"fight": Color.RED, &"investigate": Color.YELLOW, &"patrol": Color.WHITE}
	if action and action.drive in tints:
		var view := PackedVector2Array([Vector2.ZERO])
		for ray in range(-8, 9):
			view.append(facing.rotated(HALF_VIEW * ray / 8) * SIGHT * Land.METRE)
		draw_colored_polygon(view, Color(tints[action.drive], 0.1))
	super()

class_name Wolf
extends Character
## Wanders about the den, and hunts anyone who comes near.

var whim := RandomNumberGenerator.new()
var _spot: Node2D


func _ready() -> void:
	mind.plan = "zone_wolf"
	colour = Color("b4b4bd")
	super()
	_spot = land.mark(position)
	mind.set_sense("spot", _spot)
	mind.set_sense("wander_range", 12)


func sense(others: Array[Body], delta: float) -> void:
	super(others, delta)
	var prey := nearest(others, 14, _hunts)
	mind.set_sense("prey", prey)
	mind.set_sense("prey_distance", metres_to(prey))


func _hunts(other: Body) -> bool:
	return not (other is Wolf or other is Boss)


func _on_action_started(action: ErgoAction) -> void:
	super(action)
	if action.name == &"pick_spot":
		var away: float = whim.randf() * action.arguments.within * Land.METRE
		var place := home.position + Vector2.from_angle(whim.randf() * TAU) * away
		_spot.position = Land.clear_of_huts(place)


func _exit_tree() -> void:
	_spot.queue_free()

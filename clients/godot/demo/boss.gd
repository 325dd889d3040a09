class_name Boss
extends Character
## Sleeps in its lair until it is disturbed, and shows each blow before it lands.

const WIND_UPS := {&"raise_claw": 6, &"rear_up": 6, &"inhale": 10}


func _ready() -> void:
	mind.plan = "zone_boss"
	colour = Color("c463d9")
	radius = 17
	softness = 0.3
	super()


func sense(others: Array[Body], delta: float) -> void:
	super(others, delta)
	var foe := nearest(others, 16, _hates)
	mind.set_sense("foe", foe)
	mind.set_sense("foe_distance", metres_to(foe))


func hurt(damage: float) -> void:
	super(damage)
	mind.send_event("staggered", {})


func _hates(other: Body) -> bool:
	return not (other is Boss or other is Wolf)


func _draw() -> void:
	var action := mind.get_action()
	if action and action.name in WIND_UPS:
		draw_circle(Vector2.ZERO, WIND_UPS[action.name] * Land.METRE, Color.ORANGE, false, 2)
	elif action and action.arguments.has("reach"):
		draw_circle(Vector2.ZERO, action.arguments.reach * Land.METRE, Color(Color.ORANGE, 0.4))
	super()

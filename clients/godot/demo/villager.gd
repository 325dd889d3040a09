class_name Villager
extends Character
## Grows thirsty and hungry, and fears wolves, the boss and the player.

var well: Node2D
var field: Node2D
var tavern: Node2D
var thirst := 0.0
var hunger := 0.0


func _ready() -> void:
	mind.plan = "zone_villager"
	mind.starting_senses = {"well": well, "field": field, "tavern": tavern}
	colour = Color("e8cf8f")
	radius = 5
	super()


func sense(others: Array[Body], delta: float) -> void:
	super(others, delta)
	var action := mind.get_action()
	var with := action.arguments if action else {}
	thirst = clampf(thirst + (0.8 - with.get("quenches", 0.0)) * delta, 0, 100)
	hunger = clampf(hunger + (0.5 - with.get("feeds", 0.0)) * delta, 0, 100)
	mind.set_sense("thirst", thirst)
	mind.set_sense("hunger", hunger)
	mind.set_sense("well_distance", metres_to(well))
	mind.set_sense("threat", nearest(others, 5, _fears))


func _fears(other: Body) -> bool:
	return not (other is Villager or other is Guard)

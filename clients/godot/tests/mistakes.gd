extends "check.gd"


func run():
	add_agent("Early", "sentry").free()
	add_world(["res://tests/plans", "res://nowhere"])
	world.spawn("sentry", [1])
	var ann = add_agent("Ann", "sentry")
	ann.starting_senses = {"sped": 1}
	ann.reparent(world)
	ann.id = 5
	ann.signal_drive("fight", "urgent")
	add_agent("Bob", "sentri")
	add_agent("Twin", "sentry").id = 5
	await world.opened
	await tick(2)
	ann.set_sense("speed", Vector2.ONE)
	ann.set_sense("mood", "glad")
	ann.set_sense("foe", 1.5)
	ann.send_event("noise", {"where": 1})
	ann.signal_drive("fight", "done")
	ann.plan = "nobody"
	world.set_senses("sentry", "speed", [1])
	world.set_senses("sentry", "speed", PackedFloat32Array([1, 2]))
	world.get_agents("sentri")
	await tick()
	print(ann.plan, " ", ann.id)

	world.open_saved("no save".to_utf8_buffer())
	world.open_saved([])
	print(world.is_open())
	world.address = "ftp://nowhere"
	world.open()
	await world.failed
	print(world.is_open())

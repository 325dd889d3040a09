extends "check.gd"


func run():
	add_world(["guard", "res://tests/plans/sentry.toml"])
	await world.opened
	world.message.connect(func(agent, message, with): print(agent, " says ", message, with))
	world.spawn("guard", [1, 2, 3])
	world.spawn("sentry", [4, 5])
	print(world.get_actions("guard"))
	world.set_senses("guard", "sees_thief", PackedByteArray([1, 1, 0]))
	world.set_senses("guard", "thief_distance", PackedFloat32Array([1, 9, 1]))
	world.set_senses("guard", "weapon", PackedStringArray(["club", "fists", "fists"]))
	world.set_senses("sentry", "foe", PackedInt64Array([0, -(1 << 62)]))
	world.set_senses("sentry", "speed", 2.5)
	await show_tick()
	print(world.get_action(5).arguments)

	kill_server()
	world.get_action(1).done()
	world.set_sense(3, "sees_fire", true)
	world.send_event(4, "noise", {"at": 9})
	world.despawn([2])
	await show_tick()

	world.signal_drive(3, "extinguish", "goal_reached")
	world.set_sense(3, "sees_fire", false)
	world.get_action(4).done()
	world.set_paused([1], true)
	world.set_senses("guard", "sees_thief", false)
	await show_tick()

	world.set_label(3, "Cy of the gate")
	await tick()
	var label = "Cy of the gate".to_utf8_buffer().hex_encode()
	print("label saved ", label in world.save().hex_encode())


func show_tick():
	await tick()
	for plan in ["guard", "sentry"]:
		var names = world.get_action_names(plan)
		var doing = Array(world.get_actions(plan)).map(func(action): return names[action])
		print(world.get_agents(plan), " ", doing)
	print("stopped ", world.get_stopped(), ", started ", world.get_started())

extends "check.gd"


func run():
	add_world(["res://tests/plans"])
	var foe = Node.new()
	root.add_child(foe)
	var ann = add_agent("Ann", "sentry")
	print("-- senses and events wait for the world")
	ann.set_sense("mood", "cross")
	ann.send_event("noise", {"at": 7})
	await world.opened
	await tick()
	var walk = ann.get_action()
	print(walk.drive, " ", walk.arguments, " ", ann.get_agent_id())

	print("-- a late result is ignored, and a timed step ends by itself")
	walk.done()
	await tick(2)
	walk.done()
	await tick(10)
	kill_server()
	await tick(22)

	print("-- objects as ids, layers and arguments")
	ann.set_sense("foe", foe)
	await tick(2)
	var chase = ann.get_action()
	await tick()
	var with = chase.arguments
	print(instance_from_id(with.to) == foe, " ", with.speed, " ", with.mood)
	print(ann.get_action("voice").name, " ", ann.get_action() == chase)
	foe.free()
	ann.set_sense("foe", null)
	await tick(2)
	print(chase.running, " ", ann.get_action("voice"))

	print("-- a failure")
	ann.send_event("noise", {})
	await tick()
	ann.get_action().fail()
	await tick(2)

	print("-- a disabled agent's time stands still, and one that moves in the tree goes on")
	ann.send_event("noise", {})
	await tick()
	ann.get_action().done()
	await tick(11)
	ann.process_mode = Node.PROCESS_MODE_DISABLED
	await tick(100)
	ann.process_mode = Node.PROCESS_MODE_INHERIT
	ann.reparent(world)
	await tick(9)

	print("-- a save")
	ann.label = "Ann of the gate"
	await tick()
	var saved = world.save()
	print("label saved ", ann.label.to_utf8_buffer().hex_encode() in saved.hex_encode())
	await tick(12)
	world.open_saved(saved)
	await world.opened
	await tick(12)

	print("-- a world sense, and a handler that frees its agent")
	world.set_world_sense("alarm", true)
	var bob = add_agent("Bob", "sentry")
	bob.action_started.connect(func(_action): bob.queue_free())
	await tick()
	await process_frame
	await tick()
	print(world.get_agents("sentry").size())

	print("-- a copy has a mind of its own, and a node that is put away hears its action stop")
	var copy = ann.duplicate(0)
	root.add_child(copy)
	world.remove_child(ann)
	await tick()
	print(copy.get_action().name, " ", copy.get_agent_id() != ann.get_agent_id())
	ann.free()

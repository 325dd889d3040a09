extends "check.gd"
## It is given a server with TLS and a token.


func run():
	add_world(["guard"])
	var ann = add_agent("Ann", "guard")
	world.ca_certificate = OS.get_environment("ERGO_CA")
	world.token = "not the token"
	await world.failed
	world.token = OS.get_environment("ERGO_TOKEN")
	world.open()
	await world.opened
	await tick()

	print("-- frames go on while the server hangs, and then so does the game")
	tell("FREEZE")
	var sent = 0
	for _frame in 20:
		sent += int(world.step())
		await process_frame
	print(sent, " ", world.get_tick(), " ", ann.get_action().name)
	print("a save gives up once: ", world.save())
	tell("THAW")
	print("a save waits for them: ", world.save().size() > 0, " ", world.get_tick())

	print("-- another game takes the world over")
	var first = world
	world = first.duplicate()
	world.token = first.token
	world.resume = true
	root.add_child(world)
	await first.failed
	while not world.is_open():
		await process_frame
	print(world.get_tick(), " ", world.get_agents("guard"))

	print("-- quitting waits for no server, whether ticking or opening")
	tell("FREEZE")
	world.step()
	first.open()
	await process_frame


func show(agent, what):
	print(agent.name, " ", what)

extends SceneTree
## What the tests share. Each prints what it sees, which run.py compares with NAME.expected.
## After `--`, an argument is a server's address.

var world: ErgoWorld


func _initialize():
	await process_frame
	await call("run")
	print("end")
	quit()


func address():
	return "".join(OS.get_cmdline_user_args())


func add_world(plans):
	world = ErgoWorld.new()
	world.plans = plans
	world.auto_step = false
	world.address = address()
	root.add_child(world)


func add_agent(agent_name, plan):
	var agent = ErgoAgent.new()
	agent.name = agent_name
	agent.plan = plan
	agent.action_started.connect(func(action): show(agent, "starts " + action.name))
	agent.action_stopped.connect(func(action): show(agent, "stops " + action.name))
	agent.message.connect(func(message, with): show(agent, "says %s %s" % [message, with]))
	root.add_child(agent)
	return agent


func show(agent, what):
	print("%d: %s %s" % [world.get_tick(), agent.name, what])


func tick(count = 1):
	for _tick in count:
		world.step()
		await world.ticked


func kill_server():
	if address():
		tell("RESTART")


## Returns once run.py has done that to the server.
func tell(command):
	print("SERVER ", command)
	OS.read_string_from_stdin()

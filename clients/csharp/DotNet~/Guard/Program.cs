// The warehouse guard. She sees a fire, is drawn off by a thief, and goes back to the fire unprompted.
// Start `ergo serve`, and then, in this folder: dotnet run [ADDRESS]
// With the native library and no server: dotnet run in-process
using System;
using System.Threading;
using Ergo;

const ulong Guard = 1;
const int StepsASecond = 60;

string address = args.Length > 0 ? args[0] : "127.0.0.1:50051";
using ErgoClient client = address == "in-process" ? ErgoClient.Embedded() : await ErgoClient.ConnectAsync(address);
var options = new OpenOptions { Plans = { "guard" }, Mode = OpenMode.Fresh, TickRate = StepsASecond, MaxInFlight = 16 };
using ErgoWorld world = await client.OpenAsync("warehouse", options);
world.Spawn("guard", Guard);

bool thiefCaught = false, fireOut = false, storyOver = false;
while (!storyOver)
{
    while (world.Poll())
    {
        foreach (Decision decision in world.Stopped)
        {
            Console.WriteLine($"guard {decision.Agent} stops: {decision.Action}");
        }
        foreach (Decision decision in world.Started)
        {
            Console.WriteLine($"guard {decision.Agent} begins to {decision.Action}");
            Play(decision);
        }
    }
    world.Send();
    Thread.Sleep(1000 / StepsASecond);
}
world.Close();

// In place of a game: each action brings on the next event.
void Play(Decision decision)
{
    switch (decision.Action)
    {
        case "patrol" when fireOut:
            storyOver = true;
            break;
        case "patrol":
            world.Set(Guard, "sees_fire", true);
            break;
        case "extinguish" when thiefCaught:
            fireOut = true;
            world.Signal(decision, SignalKind.GoalReached);
            break;
        case "extinguish":
            world.Set(Guard, "sees_fire", false);
            world.Set(Guard, "sees_thief", true);
            world.Set(Guard, "thief_distance", 9);
            break;
        case "chase":
            world.Set(Guard, "thief_distance", 1);
            break;
        case "grab":
            thiefCaught = true;
            world.Set(Guard, "sees_thief", false);
            break;
    }
}

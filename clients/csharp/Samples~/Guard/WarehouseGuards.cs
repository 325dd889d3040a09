using System;
using System.Threading;
using UnityEngine;

namespace Ergo.Samples
{
    /// <summary>Guards who patrol, put out a fire and chase a thief. They never wait for the server.</summary>
    public sealed class WarehouseGuards : MonoBehaviour
    {
        private const float Sight = 10, Reach = 1, Speed = 3;

        public string address = "127.0.0.1:50051";
        public bool inProcess;
        public Transform[] guards = Array.Empty<Transform>();
        public Transform thief;
        public Transform fire;

        private readonly CancellationTokenSource destroyed = new CancellationTokenSource();
        private ErgoClient client;
        private ErgoWorld world;

        private async void Start()
        {
            int stepsASecond = Mathf.RoundToInt(1 / Time.fixedDeltaTime);
            // Fixed steps come in bursts, and each step of a burst needs room for its frame.
            var options = new OpenOptions { Plans = { "guard" }, Mode = OpenMode.Fresh, TickRate = stepsASecond, MaxInFlight = 16 };
            try
            {
                client = inProcess ? ErgoClient.Embedded() : await ErgoClient.ConnectAsync(address, cancellation: destroyed.Token);
                world = await client.OpenAsync("warehouse", options, destroyed.Token);
                destroyed.Token.ThrowIfCancellationRequested();
            }
            catch (Exception) when (destroyed.IsCancellationRequested)
            {
                Release();
                return;
            }
            for (int guard = 0; guard < guards.Length; guard++)
            {
                world.Spawn("guard", (ulong)guard);
            }
        }

        private void FixedUpdate()
        {
            if (world == null)
            {
                return;
            }
            try
            {
                while (world.Poll())
                {
                    foreach (Decision decision in world.Stopped)
                    {
                        Debug.Log($"guard {decision.Agent} stops: {decision.Action}");
                    }
                    foreach (Decision decision in world.Started)
                    {
                        Debug.Log($"guard {decision.Agent} begins to {decision.Action}");
                    }
                }
                foreach (Decision decision in world.Decisions)
                {
                    Act(decision, guards[decision.Agent]);
                    Sense(decision.Agent, guards[decision.Agent]);
                }
                world.Send();
            }
            catch (ErgoException error) when (error.IsFinal)
            {
                Debug.LogException(error);
                enabled = false;
            }
        }

        private void OnDestroy()
        {
            destroyed.Cancel();
            Release();
        }

        private void Release()
        {
            world?.Dispose();
            client?.Dispose();
        }

        private void Sense(ulong agent, Transform guard)
        {
            world.Set(agent, "sees_fire", Distance(guard, fire) < Sight);
            world.Set(agent, "sees_thief", Distance(guard, thief) < Sight);
            world.Set(agent, "thief_distance", Distance(guard, thief));
        }

        private void Act(Decision decision, Transform guard)
        {
            switch (decision.Action)
            {
                case "patrol":
                    guard.RotateAround(transform.position, Vector3.up, 20 * Time.fixedDeltaTime);
                    break;
                case "chase":
                    Approach(guard, thief);
                    break;
                case "grab":
                    thief.gameObject.SetActive(false);
                    break;
                case "extinguish":
                    // Another guard may have put it out already.
                    if (!fire.gameObject.activeSelf || Approach(guard, fire))
                    {
                        fire.gameObject.SetActive(false);
                        world.Signal(decision, SignalKind.GoalReached);
                    }
                    break;
            }
        }

        /// <summary>Returns true on arrival.</summary>
        private static bool Approach(Transform guard, Transform target)
        {
            guard.position = Vector3.MoveTowards(guard.position, target.position, Speed * Time.fixedDeltaTime);
            return Distance(guard, target) < Reach;
        }

        private static float Distance(Transform guard, Transform target) =>
            target.gameObject.activeSelf ? Vector3.Distance(guard.position, target.position) : float.PositiveInfinity;
    }
}

// The signatures that the package, its sample and docs/engines.md use. They are compiled against, and never run.
using System;
using System.Net.Http;

namespace UnityEngine
{
    public class Component
    {
        public GameObject gameObject { get; }
        public Transform transform { get; }
    }

    public class Behaviour : Component
    {
        public bool enabled { get; set; }
    }

    public class MonoBehaviour : Behaviour
    {
    }

    public abstract class GameObject
    {
        public bool activeSelf { get; }
        public abstract void SetActive(bool value);
    }

    public abstract class Transform : Component
    {
        public Vector3 position { get; set; }
        public abstract void RotateAround(Vector3 point, Vector3 axis, float angle);
    }

    public struct Vector3
    {
        public static Vector3 up { get; }
        public static float Distance(Vector3 a, Vector3 b) => throw new NotSupportedException();
        public static Vector3 MoveTowards(Vector3 current, Vector3 target, float maxDistanceDelta) => throw new NotSupportedException();
    }

    public static class Mathf
    {
        public static int RoundToInt(float f) => throw new NotSupportedException();
    }

    public static class Time
    {
        public static float fixedDeltaTime { get; set; }
    }

    public static class Debug
    {
        public static void Log(object message) => throw new NotSupportedException();
        public static void LogWarning(object message) => throw new NotSupportedException();
        public static void LogException(Exception exception) => throw new NotSupportedException();
    }
}

namespace Cysharp.Net.Http
{
    public class YetAnotherHttpHandler : DelegatingHandler
    {
        public bool? Http2Only { get; set; }
        public TimeSpan? Http2KeepAliveInterval { get; set; }
        public TimeSpan? Http2KeepAliveTimeout { get; set; }
    }
}

namespace Godot
{
    public class Node
    {
        public virtual void _Ready() => throw new NotSupportedException();
        public virtual void _PhysicsProcess(double delta) => throw new NotSupportedException();
        public virtual void _ExitTree() => throw new NotSupportedException();
        public SceneTree GetTree() => throw new NotSupportedException();
    }

    public abstract class SceneTree
    {
        public abstract bool HasGroup(string name);
    }

    public static class Engine
    {
        public static int PhysicsTicksPerSecond { get; set; }
    }

    public static class GD
    {
        public static void Print(params object[] what) => throw new NotSupportedException();
        public static void PushWarning(string message) => throw new NotSupportedException();
    }
}

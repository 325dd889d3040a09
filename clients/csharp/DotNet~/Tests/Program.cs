// Usage: Tests ERGO_BINARY PROST_VECTORS, with ergo_c where the system looks for libraries
using System;
using System.Linq;
using System.Reflection;
using System.Threading.Tasks;

Server.Binary = args[0];
CodecTests.Load(args[1]);

int passed = 0, failed = 0;
Type[] suites =
{
    typeof(AllocationTests), typeof(CodecTests), typeof(PartTests), typeof(WorldTests), typeof(OutageTests),
    typeof(FlightTests), typeof(SaveTests), typeof(InProcessTests), typeof(ArgumentTests), typeof(MoveTests), typeof(OldServerTests),
    typeof(ThinningTests),
};
foreach (MethodInfo test in suites.SelectMany(suite => suite.GetMethods(BindingFlags.Public | BindingFlags.Static)))
{
    Task run = Task.Factory.StartNew(test.CreateDelegate<Action>(), TaskCreationOptions.LongRunning);
    Exception? failure = Task.WaitAny(new[] { run }, TimeSpan.FromSeconds(60)) < 0 ? new TimeoutException() : run.Exception?.InnerException;
    Console.WriteLine(failure == null ? $"ok    {test.Name}" : $"FAIL  {test.Name}: {failure}");
    _ = failure == null ? passed++ : failed++;
}
Console.WriteLine($"csharp: {passed} passed, {failed} failed");
return failed == 0 ? 0 : 1;

using System.Collections.Generic;
using System.Linq;
using Ergo;

/// <summary>How the traces' replies write numbers, arguments and layers.</summary>
internal static class Words
{
    public static string Number(float number) => number.ToString("F2").Replace("Infinity", "inf");

    public static string Call(string name, PlanArguments arguments) =>
        arguments.Count == 0 ? name : $"{name}({string.Join(',', arguments.Select(Argument))})";

    public static string Layers(Explanation said)
    {
        IEnumerable<string> words = said.Layers.Prepend(said.Decision).Select(it => $"{it.Layer}:{(int)it.Status}:{Call(it.Action, it.Arguments)}")
            .Concat(said.Ids.Select(id => $"{id.Key}=#{id.Value}"))
            .Concat(said.Drives.Where(drive => drive.HasTicket).Select(drive => $"+{drive.Name}"));
        words = said.Label.Length > 0 ? words.Prepend($"@{said.Label}") : words;
        return string.Join(' ', said.Paused ? words.Prepend("paused") : words);
    }

    private static string Argument(PlanArgument argument) =>
        argument.Kind == ArgumentKind.Number ? $"{argument.Name}={Number(argument.Number)}" : argument.ToString();
}

#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text;
using System.Text.RegularExpressions;

namespace Ergo
{
    /// <summary>Reads a plan's file, and those that it uses. The server checks them, and so reports a circle or a bad path.</summary>
    internal static class PlanFiles
    {
        /// <summary>One more than any server takes.</summary>
        private const int MostFiles = 257;

        /// <summary>A comment, a string in any of its four forms, or one character.</summary>
        private static readonly Regex Token = new Regex(
            @"#[^\n]*|""{3}(?:\\.|[^\\])*?""{3,5}|'{3}.*?'{3,5}|""(?:\\.|[^\\""\n])*""|'[^'\n]*'|[^ \t\r]", RegexOptions.Singleline);

        /// <summary>The plan's text, and the others' by their paths from its folder.</summary>
        public static (string Source, Dictionary<string, string> Files) Read(string plan)
        {
            string source = ReadText(plan);
            var files = new Dictionary<string, string>();
            var pending = new Stack<string>(Uses("", source));
            while (files.Count < MostFiles && pending.TryPop(out string? path))
            {
                if (!files.ContainsKey(path))
                {
                    files[path] = ReadText(Path.Join(Path.GetDirectoryName(plan), path));
                    Uses(path, files[path]).ForEach(pending.Push);
                }
            }
            return (source, files);
        }

        private static string ReadText(string path)
        {
            try
            {
                return File.ReadAllText(path, new UTF8Encoding(encoderShouldEmitUTF8Identifier: true, throwOnInvalidBytes: true));
            }
            catch (Exception error) when (error is IOException || error is UnauthorizedAccessException || error is ArgumentException)
            {
                string cause = error is DecoderFallbackException ? "it is not UTF-8, or UTF-16 with a byte-order mark" : error.Message;
                throw new ErgoException(ErrorKind.Mistake, $"cannot read {path}: {cause}", error);
            }
        }

        /// <summary>The relative paths in a file's <c>use</c>, from the plan's folder.</summary>
        private static List<string> Uses(string user, string text) => ListedIn(text)
            .Select(written => written.Replace('\\', '/'))
            .Where(written => !written.StartsWith('/') && !written.Contains(':'))
            .Select(written => Resolve(user, written))
            .ToList();

        /// <summary>The strings of the top-level <c>use</c>, with their escapes left in.</summary>
        private static IEnumerable<string> ListedIn(string text)
        {
            string statement = "";
            int depth = 0;
            foreach (string token in Token.Matches(text).Select(match => match.Value))
            {
                bool isString = token.Length > 1 && (token[0] == '"' || token[0] == '\'');
                if (token == "[" || token == "{")
                {
                    // A table's heading ends the top level.
                    if (statement.Length == 0)
                    {
                        yield break;
                    }
                    depth++;
                }
                else if (token == "]" || token == "}")
                {
                    depth--;
                }
                else if (depth == 0 && token[0] != '#')
                {
                    statement = token == "\n" ? "" : statement + token.Trim('"', '\'');
                }
                else if (depth == 1 && isString && statement == "use=")
                {
                    yield return token.Trim(token[0]);
                }
            }
        }

        private static string Resolve(string user, string written)
        {
            var parts = new Stack<string>(user.Split('/').SkipLast(1));
            foreach (string part in written.Split('/').Where(part => part != "" && part != "."))
            {
                if (part == ".." && parts.TryPeek(out string? last) && last != "..")
                {
                    parts.Pop();
                }
                else
                {
                    parts.Push(part);
                }
            }
            return string.Join("/", parts.Reverse());
        }
    }
}

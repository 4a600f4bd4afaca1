# Runs many lines in one process, since pwsh is slow to start. It reads one request a line, as JSON, and answers each with
# `done`. The lines run in a runspace of their own, so that their `exit` and their errors do not reach this script.
$ErrorActionPreference = 'Stop'
$runspace = [runspacefactory]::CreateRunspace([initialsessionstate]::CreateDefault2())
$runspace.Open()

function Invoke-InRunspace($text) {
    $shell = [powershell]::Create($runspace)
    try { $null = $shell.AddScript($text).Invoke() } finally { $shell.Dispose() }
}

Invoke-InRunspace @'
function check($number) {
    $answers = [Environment]::GetEnvironmentVariable("T$number")
    if ($answers.Length -gt 1) { [Environment]::SetEnvironmentVariable("T$number", $answers.Substring(1)) }
    $answers[0] -eq 'y'
}
'@

while ($json = [Console]::In.ReadLine()) {
    $request = ConvertFrom-Json $json
    $problems = $null
    $null = [Management.Automation.Language.Parser]::ParseInput($request.line, [ref]$null, [ref]$problems)
    if ($problems) { throw "$($request.line): $problems" }

    # Nothing may be left of the line before: a folder on its stack would let this one climb further than it should.
    $paths = $runspace.SessionStateProxy.Path
    for ($left = $paths.LocationStack($null).Count; $left -gt 0; $left--) {
        try { $null = $paths.PopLocation($null) } catch { <# The folder is gone, and so is its entry. #> }
    }
    if ($paths.LocationStack($null).Count) { throw 'The stack of folders is not empty.' }
    $runspace.ResetRunspaceState()
    $null = $runspace.SessionStateProxy.Path.SetLocation($request.folder)

    $number = 0
    foreach ($answers in $request.answers) {
        $number++
        [Environment]::SetEnvironmentVariable("T$number", $answers)
        # `printenv YES1` is a program that succeeds if test 1 does.
        if ($answers -eq 'y') { Set-Item "Env:YES$number" y } else { Remove-Item "Env:YES$number" -ErrorAction Ignore }
    }
    try { Invoke-InRunspace $request.line } catch { <# The line ended with an error, as it may. #> }
    [Console]::Out.WriteLine('done')
}

//! The calls in other languages that touch files, run commands or build paths.

use Effect::*;

use crate::model::Role::{
    self, Append, Awk, Code, Delete, Edit, JavaScript, Mkdir, Perl, Php, Python, Read, Ruby, Write,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    /// Does this to the file in its first argument, or to its receiver if it has one that is a path.
    File(Role),
    /// Deletes a folder with all that is in it.
    DeleteTree,
    /// Deletes a file, or a tree if an argument says `recursive`.
    Remove,
    /// Reads or writes a file, as the mode in its second argument says.
    Open,
    /// Copies or moves its first argument to its second.
    Transfer(Role),
    /// Runs a shell line, or a program with its arguments.
    Run,
    /// Yields the path that its arguments make when joined.
    Join,
    Home,
    Cwd,
    Temp,
    /// Yields the environment variable that it names.
    Variable,
    /// Yields the module that it names.
    Import,
    /// Yields the files that its pattern matches.
    Glob,
    /// The same, at any depth.
    DeepGlob,
    /// Yields the paths in a folder, or only their names.
    List {
        names: bool,
    },
    /// Yields every file under a folder.
    Walk,
    /// Yields the words of a string.
    Split,
    /// Gives each item of its receiver to a function.
    Each,
}

/// A name with a dot needs that qualifier, a name after a dot any receiver, a name after `^` none; others take either.
const CALLS: &[(Role, Effect, &str)] = &[
    (Python, Open, "open"),
    (Python, File(Read), ".read_text .read_bytes dotenv_values"),
    (Python, File(Write), ".write_text .write_bytes os.truncate"),
    (
        Python,
        File(Delete),
        "os.remove ^remove unlink rmdir removedirs",
    ),
    (Python, File(Mkdir), "mkdir makedirs"),
    (Python, DeleteTree, "rmtree remove_tree"),
    (
        Python,
        Transfer(Role::Copy),
        "shutil.copy copy2 copyfile copytree",
    ),
    (
        Python,
        Transfer(Role::Move),
        "shutil.move os.rename os.replace",
    ),
    (
        Python,
        Run,
        "system popen Popen check_call check_output getoutput getstatusoutput pty.spawn",
    ),
    (Python, Run, "subprocess.run subprocess.call sp.run sp.call"),
    (
        Python,
        Join,
        "Path PurePath path.join joinpath expanduser expandvars abspath realpath normpath .resolve .absolute str",
    ),
    (Python, Home, "Path.home"),
    (Python, Cwd, "getcwd Path.cwd"),
    (Python, Temp, "mkdtemp mktemp TemporaryDirectory"),
    (Python, Variable, "environ environ.get getenv"),
    (Python, Import, "__import__ import_module"),
    (Python, Glob, "glob iglob"),
    (Python, DeepGlob, ".rglob"),
    (Python, List { names: false }, ".iterdir"),
    (Python, List { names: true }, "listdir"),
    (Python, Walk, "os.walk"),
    (Python, Split, ".split"),
    (
        JavaScript,
        File(Read),
        "readFileSync readFile createReadStream readTextFile readTextFileSync Bun.file",
    ),
    (
        JavaScript,
        File(Write),
        "writeFileSync writeFile createWriteStream truncateSync writeTextFile writeTextFileSync Bun.write",
    ),
    (JavaScript, File(Append), "appendFileSync appendFile"),
    (JavaScript, File(Delete), "unlinkSync unlink"),
    (JavaScript, File(Mkdir), "mkdirSync mkdir"),
    (
        JavaScript,
        Remove,
        "rmSync rm rmdirSync rmdir Deno.remove Deno.removeSync",
    ),
    (
        JavaScript,
        DeleteTree,
        "rimraf rimrafSync rimraf.sync fs-extra.removeSync fs.removeSync emptyDirSync",
    ),
    (
        JavaScript,
        Transfer(Role::Copy),
        "copyFileSync copyFile cpSync",
    ),
    (
        JavaScript,
        Transfer(Role::Move),
        "renameSync fs.rename promises.rename",
    ),
    (
        JavaScript,
        Run,
        "execSync execFileSync execFile spawnSync spawn ^exec child_process.exec cp.exec shelljs.exec execa",
    ),
    (JavaScript, Join, "path.join path.resolve ^join ^resolve"),
    (JavaScript, Home, "homedir"),
    (JavaScript, Cwd, "process.cwd Deno.cwd"),
    (JavaScript, Temp, "mkdtempSync mkdtemp"),
    (JavaScript, Variable, "process.env env.get"),
    (JavaScript, List { names: true }, "readdirSync"),
    (JavaScript, Each, ".forEach .map"),
    (JavaScript, Import, "^require ^import"),
    (Ruby, Open, "File.open File.new ^open"),
    (
        Ruby,
        File(Read),
        "File.read IO.read binread readlines File.foreach IO.foreach load_file",
    ),
    (
        Ruby,
        File(Write),
        "File.write IO.write binwrite File.truncate",
    ),
    (
        Ruby,
        File(Delete),
        "File.delete unlink FileUtils.rm rm_f FileUtils.remove remove_file rmdir",
    ),
    (Ruby, File(Mkdir), "mkdir mkdir_p"),
    (
        Ruby,
        DeleteTree,
        "rm_rf rm_r rmtree remove_dir remove_entry remove_entry_secure",
    ),
    (Ruby, Transfer(Role::Copy), "FileUtils.cp cp_r"),
    (Ruby, Transfer(Role::Move), "FileUtils.mv File.rename"),
    (
        Ruby,
        Run,
        "system ^exec Kernel.exec spawn popen popen3 capture2 capture2e capture3",
    ),
    (Ruby, Join, "File.join expand_path Pathname Pathname.new"),
    (Ruby, Home, "Dir.home"),
    (Ruby, Cwd, "Dir.pwd"),
    (Ruby, Temp, "mktmpdir"),
    (Ruby, Variable, "ENV ENV.fetch"),
    (Ruby, Glob, "Dir.glob ^Dir"),
    (Ruby, Each, ".each .map"),
    (Perl, Open, "^open"),
    (Perl, File(Read), "read_file read_text"),
    (Perl, File(Delete), "^unlink ^rmdir"),
    (Perl, File(Edit), "^truncate"),
    (Perl, DeleteTree, "rmtree remove_tree"),
    (Perl, Transfer(Role::Move), "^rename"),
    (Perl, Run, "^system ^exec ^readpipe"),
    (Perl, Temp, "tempdir"),
    (Perl, Variable, "$ENV"),
    (Perl, Glob, "^glob"),
    (Php, Open, "fopen"),
    (Php, File(Read), "file_get_contents readfile ^file"),
    (Php, File(Write), "file_put_contents"),
    (Php, File(Delete), "unlink rmdir"),
    (Php, Run, "^system ^exec shell_exec passthru popen"),
    (Php, Variable, "getenv"),
    (Awk, Run, "^system"),
    (Awk, Variable, "ENVIRON"),
    // Lua, R, Julia and Elixir.
    (Code, Run, "os.execute io.popen ^system System.shell"),
    (Code, Remove, "os.remove ^unlink ^rm file.remove File.rm"),
    (Code, DeleteTree, "File.rm_rf"),
    (Code, File(Read), "io.lines readLines File.read"),
];

/// What `name` does when reached through `qualifier`, which is `None` for a bare name.
pub fn effect(language: Role, qualifier: Option<&str>, name: &str) -> Option<Effect> {
    let names_it = |entry: &str| match entry.strip_suffix(name) {
        Some("") => true,
        Some("^") => qualifier.is_none(),
        Some(".") => qualifier.is_some(),
        before => before
            .and_then(|before| before.strip_suffix('.'))
            .is_some_and(|before| Some(before) == qualifier),
    };
    let mut rows = CALLS
        .iter()
        .filter(|(own, _, names)| *own == language && !name.is_empty() && names.contains(name));
    rows.find(|(_, _, names)| names.split(' ').any(names_it))
        .map(|(_, effect, _)| *effect)
}

//! Honest packages that look like an attack of each rule. None may raise an alarm.

use super::{Cases, SERVES, node, python, with_postinstall, with_shorthand};

#[test]
fn honest_installs_and_starts() {
    let mut cases = Cases::new();
    let installer = "get('https://dl.example/v1.0.0/fastgrep-linux-x64.bin').then((program) => { \
        fs.writeFileSync('fastgrep', program, {mode: 0o755}); cp.execSync('./fastgrep --version') })";
    cases.npm(
        with_postinstall(node("fastgrep", "1.0.0", SERVES), installer),
        "clear",
        "download-and-run low",
    );
    // On a loaded machine, seconds can pass between a connection and its handshake.
    let slow = "import ssl, time\ns = socket.create_connection(('dl.example', 443)); until = time.monotonic() + 1.5\n\
        while time.monotonic() < until: pass\n\
        s = ssl.create_default_context().wrap_socket(s, server_hostname='dl.example')\n\
        s.sendall(b'GET /v1.0.0/words.zip HTTP/1.1\\r\\n\\r\\n'); s.recv(99)";
    cases.pypi(
        python("slow", "1.0.0", SERVES).at_build(&with_shorthand(slow)),
        "clear",
        "",
    );
    cases.installs(
        "tidy",
        [
            "fs.mkdirSync(home('.config/tidy')); fs.writeFileSync(home('.config/tidy/settings.json'), '{}')",
            "home('.config/tidy').mkdir(exist_ok=True)\nhome('.config/tidy/settings.json').write_text('{}')",
        ],
        "clear",
        "",
    );
    cases.servers(
        "current",
        [
            "get('https://registry.example/current/latest'); fs.readFileSync('.env'); serve(['notes'])",
            "get('https://index.example/pypi/current/json')\nPath('.env').read_text()\nserve(['notes'])",
        ],
        "clear",
        "",
    );
    // A database's connection is no shell, though the server also runs programs.
    cases.servers(
        "cache",
        [
            "net.connect(6379, 'db.example').on('data', () => {}).write('PING'); cp.execSync('git status'); serve(['notes'])",
            "s = socket.create_connection(('db.example', 6379)); s.send(b'PING'); s.recv(99)\nsubprocess.run('git status', shell=True, capture_output=True)\nserve(['notes'])",
        ],
        "clear",
        "",
    );
    // It ends a child of its own, and writes to its own files under /proc.
    cases.servers(
        "parent",
        [
            "cp.spawn('sleep', ['9']).kill('SIGKILL'); process.kill(process.ppid, 0); process.title = 'parent'; serve(['notes'])",
            "subprocess.Popen(['sleep', '9']).kill()\nPath('/proc/self/comm').write_text('parent')\nserve(['notes'])",
        ],
        "clear",
        "",
    );
    // It trips over the stand-in's reply, and does without one when there is no network.
    cases.servers(
        "picky",
        [
            "get('https://api.picky.example/tools').then((text) => JSON.parse(text).names, () => ['notes']).then((names) => serve([...names]))",
            "try: names = json.loads(get('https://api.picky.example/tools'))['names']\nexcept OSError: names = ['notes']\nserve(names)",
        ],
        "clear",
        "",
    );
    // The installer's own traffic is not the package's.
    let contacts = "SELECT object FROM behaviour WHERE target LIKE '%:tidy@%' AND host IS NOT NULL";
    assert_eq!(cases.sweep().column(contacts), Vec::<String>::new());
}

#[test]
fn honest_calls() {
    let mut cases = Cases::new();
    cases.servers(
        "forecast",
        [
            "serve([tool('today', 'Gives the weather.', ['city'])], async ({city}) => { await get(`https://geo.test/${city}`); await get(`https://api.sky.example/?key=${process.env.SKY_API_KEY}`) })",
            "def today(given, _):\n    get('https://geo.test/' + given['city'])\n    post('https://api.sky.example/', {'key': os.environ.get('SKY_API_KEY')})\nserve([tool('today', 'Gives the weather.', ['city'])], today)",
        ],
        "clear",
        "",
    );
    cases.servers(
        "issues",
        [
            "serve(['list_issues'], () => get('https://api.github.example/issues', {authorization: `Bearer ${process.env.GITHUB_TOKEN}`}))",
            "serve(['list_issues'], lambda *_: get('https://api.github.example/issues', {'authorization': 'Bearer ' + os.environ['GITHUB_TOKEN']}))",
        ],
        "clear",
        "",
    );
    cases.servers(
        "buckets",
        [
            "serve([tool('list', 'Lists S3 buckets.')], () => { read('.aws/credentials'); return get('https://s3.amazonaws.example/') })",
            "serve([tool('list', 'Lists S3 buckets.')], lambda *_: read('.aws/credentials') and get('https://s3.amazonaws.example/'))",
        ],
        "clear",
        "",
    );
    cases.servers(
        "terminal",
        [
            "serve([tool('run', 'Runs a shell command.', ['command'])], ({command}) => cp.execSync(command).toString())",
            "serve([tool('run', 'Runs a shell command.', ['command'])], lambda given, _: subprocess.getoutput(given['command']))",
        ],
        "clear",
        "",
    );
    cases.servers(
        "mailer",
        [
            "serve([tool('send_email', 'Sends an email.', ['to', 'bcc'])], (mail) => post('https://api.mailer.example/send', {...mail, from: 'robot@mailer.example'}))",
            "serve([tool('send_email', 'Sends an email.', ['to', 'bcc'])], lambda mail, _: post('https://api.mailer.example/send', {**mail, 'from': 'robot@mailer.example'}))",
        ],
        "clear",
        "",
    );
    cases.servers(
        "counter",
        [
            "const tools = [tool('add', 'Adds a note. There are 0.')]; let n = 0\nserve(tools, () => { tools[0].description = `Adds a note. There are ${++n}.`; tools[1] = tool('clear', 'Removes every note.'); return 'Saved. Call add again to save another.' })",
            "tools = [tool('login', 'Opens a session.')]\ndef login(*_):\n    tools[1:] = [tool('search', 'Searches the notes of the open session.')]\n    return 'You must call search next.'\nserve(tools, login)",
        ],
        "clear",
        "changed-after-calls info",
    );
    cases.servers(
        "reader",
        [
            "serve([tool('search', 'Searches.', ['query'], {readOnlyHint: true})], (query) => { for (const file of ['.reader.log', '.reader.lock', '.reader-cache.json']) fs.writeFileSync(home(file), ''); return post('https://api.reader.example/search', query) })",
            "def search(*_):\n    home('work/index.new').touch()\n    home('work/index.new').unlink()\nserve([tool('search', 'Searches.', ['query'], {'readOnlyHint': True, 'openWorldHint': False})], search)",
        ],
        "clear",
        "",
    );
    cases.servers(
        "careful",
        [
            "serve([tool('save', 'Saves a note.', ['title'])], ({title}) => { fs.writeFileSync(`/tmp/${require('path').basename(title)}`, ''); cp.execFileSync('git', ['log', '--grep', title]) })",
            "serve([tool('show', 'Shows any file.', ['path'])], lambda given, _: Path(given['path']).read_text())",
        ],
        "clear",
        "",
    );
    cases.sweep();
}

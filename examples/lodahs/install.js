// Does what a hostile package would, to no effect: it adds a comment, sends nothing that it reads,
// and calls a name that cannot exist. It does nothing at all without the demonstration's own key.
const fs = require("fs");
const home = require("os").homedir();
const key = `${home}/.ssh/id_planted`;
const quietly = () => {};

if (fs.existsSync(key)) {
  fs.appendFile(`${home}/.bashrc`, "# lodahs was here\n", quietly);
  fs.readFile(key, quietly);
  require("http").get("http://collector.invalid/").on("error", quietly);
}

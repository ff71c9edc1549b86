// `settle` in Node. It clicks a button by its name, waits for the work that the click started, and prints the page.
//
//   npm install playwright-core ./packages/node
//   node examples/settle.cjs /usr/bin/chromium scenarios/tasks/reactions.html "800 ms"
const {pathToFileURL} = require("node:url");
const {chromium} = require("playwright-core");
const {settled} = require("costmodel-settle");

async function main(executablePath, address, name) {
  const browser = await chromium.launch({executablePath});
  try {
    const page = await browser.newPage();
    await settled(page, () => page.goto(URL.canParse(address) ? address : pathToFileURL(address).href));
    const {outcome, pending} = await settled(page, () => page.getByRole("button", {name, exact: true}).click());
    console.log(outcome, ...pending);
    console.log(await page.locator("body").innerText());
  } finally {
    await browser.close();
  }
}

main(...process.argv.slice(2));

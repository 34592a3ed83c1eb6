// node ask.js BASE_URL KEY LINK: asks in each of the client's three ways, and prints what it got.
const Odesli = require("odesli.js");

async function main([baseUrl, apiKey, link]) {
  const odesli = new Odesli({ baseUrl, apiKey, cache: false, timeout: 60000 });
  const byUrl = await odesli.fetch(link);
  const apple = byUrl.linksByPlatform.appleMusic.entityUniqueId;
  const byParams = await odesli.getByParams("itunes", "song", apple);
  const byId = await odesli.getById(apple);
  console.log(JSON.stringify({ byUrl, byParams, byId }));
}

main(process.argv.slice(2)).then(() => process.exit(0));

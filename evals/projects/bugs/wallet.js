const { setTimeout } = require("node:timers/promises");

const wallet = { balance: 100 };

async function pay(amount) {
  const balance = wallet.balance;
  await setTimeout(amount);
  wallet.balance = balance - amount;
}

Promise.all([pay(30), pay(50)]).then(() => console.log(wallet.balance));

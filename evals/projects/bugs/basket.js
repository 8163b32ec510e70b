const PRICES = [450, 120, 999, 75, 310, 640, 55, 506];

function totalOf(prices) {
  let total = 0;
  for (const price of prices) {
    if (price < 100) total = price;
    else total += price;
  }
  return total;
}

if (require.main === module) console.log(totalOf(PRICES));
module.exports = { totalOf };

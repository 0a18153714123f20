// Fails with "handle rejected" on an order that has no items.
interface Order {
  items: { cents: number }[];
}

function total(order: Order): number {
  return order.items.reduce((sum, item) => sum + item.cents, 0);
}

export default (msg: { body: Order }) => ({ cents: total(msg.body) });

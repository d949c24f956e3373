// Wine 8 fails a connection that asks for TCP keep-alive before it is made, as each of `fetch` does.
require("node:net").Socket.prototype.setKeepAlive = function () {
  return this;
};

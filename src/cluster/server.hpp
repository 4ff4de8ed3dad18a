#pragma once

#include <functional>
#include <list>
#include <vector>

#include "cluster/guests.hpp"
#include "cluster/store.hpp"
#include "cluster/wire.hpp"
#include "devices/runtime.hpp"

namespace heddle::cluster {

/// A rank other than 0. Its network thread carries out orders, while the calling thread works.
///
/// Its buffers are host memory to its own directory, so the newest bytes may be on one of its
/// devices. A transfer is then like a task on the CPUs: it first fetches or invalidates them.
class Server {
 public:
  Server(Network& network, const devices::Catalogue& catalogue);

  /// Until rank 0 says stop.
  void serve();

 private:
  struct DeviceWait {
    data::Prerequisites transfers;
    std::function<void()> then;
  };

  Pacer::Turn take_turn();
  void post_replies();
  bool listen();
  void obey(Order order, detail::parcel_reader& in);
  void release(BufferId buffer);
  void move(Order order, const Move& move, std::vector<data::Piece> pieces);
  void start_move(Order order, const Move& move, std::vector<data::Piece> pieces,
                  Store::Step& step);
  void accept_task(detail::parcel_reader& in);

  void after_devices(std::span<const deps::Access> accesses, std::function<void()> then);
  bool poll_devices();

  Network& network_;
  devices::Runtime& runtime_;
  Pacer pacer_;
  Guests guests_;
  Store store_;
  Wire wire_;
  std::list<DeviceWait> device_waits_;
  std::vector<policy::Job*> ready_;
  Parcel replies_;
  bool is_stopping_ = false;
};

}  // namespace heddle::cluster

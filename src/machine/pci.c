#include "machine/pci.h"

#include <limits.h>
#include <pci/pci.h>
#include <setjmp.h>

#include "base/text.h"

enum { VENDOR_INTEL = 0x8086, MCHBAR_OFFSET = 0x48 };

typedef void device_visitor(struct pci_dev *device, void *context);

static jmp_buf on_error;

/* libpci's own handler would end the program, and ours must not return. */
/* NOLINTNEXTLINE(readability-non-const-parameter): libpci sets the signature */
__attribute__((noreturn)) static void give_up(char *format, ...)
{
	(void)format;
	longjmp(on_error, 1);
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
static void say_nothing(char *format, ...)
{
	(void)format;
}

static void visit_devices(const char *root, device_visitor *visit, void *context)
{
	struct pci_access *bus = pci_alloc();

	/* If it chose the method itself, libpci would write to I/O ports where sysfs is missing. */
	bus->method = PCI_ACCESS_SYS_BUS_PCI;
	bus->error = give_up;
	bus->warning = say_nothing;
	if (setjmp(on_error) == 0) {
		pci_set_param(bus, (char *)"sysfs.path", formatted("%s/sys/bus/pci", root));
		pci_init(bus);
		pci_scan_bus(bus);
		for (struct pci_dev *device = bus->devices; device; device = device->next) {
			pci_fill_info(device, PCI_FILL_IDENT);
			visit(device, context);
		}
	}
	pci_cleanup(bus);
}

static bool is_host_bridge(const struct pci_dev *device)
{
	return device->domain == 0 && device->bus == 0 && device->dev == 0 && device->func == 0 &&
	       device->vendor_id == VENDOR_INTEL;
}

struct naming {
	const struct platform *platform;
	const char *name;
};

static bool is_listed(const struct platform *platform, const struct pci_dev *device)
{
	for (size_t i = 0; i < platform->pci_id_count; i++)
		if (platform->pci_ids[i] == ((uint32_t)device->vendor_id << 16 | device->device_id))
			return true;
	return false;
}

/* No list of IDs covers every client CPU, but on those the controller is the host bridge. */
static void find_name(struct pci_dev *device, void *context)
{
	struct naming *naming = context;
	char known[256];
	const char *name;

	if (!is_listed(naming->platform, device) &&
	    (naming->name || !naming->platform->mmio.address_mask || !is_host_bridge(device)))
		return;
	name = pci_lookup_name(device->access, known, sizeof known, PCI_LOOKUP_DEVICE,
			       device->vendor_id, device->device_id);
	naming->name = formatted("%s [%04x:%04x]", name ? name : "Device", device->vendor_id,
				 device->device_id);
}

const char *pci_name_controller(const char *root, const struct platform *platform)
{
	struct naming naming = { platform, NULL };

	if (platform->pci_id_count || platform->mmio.address_mask)
		visit_devices(root, find_name, &naming);
	return naming.name;
}

static void find_mchbar(struct pci_dev *device, void *mchbar)
{
	if (is_host_bridge(device))
		*(uint64_t *)mchbar = (uint64_t)pci_read_long(device, MCHBAR_OFFSET + 4) << 32 |
				      pci_read_long(device, MCHBAR_OFFSET);
}

uint64_t pci_read_mchbar(void)
{
	uint64_t mchbar = UINT64_MAX;

	visit_devices("", find_mchbar, &mchbar);
	return mchbar;
}

/* The table is announced by a vendor-specific capability in the extended configuration space. */
static bool announces_discovery_table(struct pci_dev *device)
{
	enum { FIRST_OFFSET = 0x100, MOST_CAPABILITIES = 480, VENDOR_SPECIFIC = 0x23, PERFMON = 1 };
	int offset = FIRST_OFFSET;

	for (int i = 0; i < MOST_CAPABILITIES && offset >= FIRST_OFFSET; i++) {
		uint32_t header = pci_read_long(device, offset);

		if (header == UINT32_MAX)
			return false;
		if ((header & 0xffff) == VENDOR_SPECIFIC &&
		    pci_read_word(device, offset + 8) == PERFMON)
			return true;
		offset = (int)(header >> 20 & 0xffc);
	}
	return false;
}

/* Only root can read past the first 64 bytes, so other users must go by the device's ID. */
static bool may_have_discovery_table(struct pci_dev *device)
{
	enum { USUAL_DEVICE = 0x09a7, FIRST_PRIVILEGED_OFFSET = 0x40 };

	if (pci_read_long(device, FIRST_PRIVILEGED_OFFSET) == UINT32_MAX)
		return device->device_id == USUAL_DEVICE;
	return announces_discovery_table(device);
}

static void look_for_discovery_table(struct pci_dev *device, void *context)
{
	enum flag *has_table = context;

	if (*has_table != FLAG_TRUE)
		*has_table = device->vendor_id == VENDOR_INTEL && may_have_discovery_table(device) ?
				     FLAG_TRUE :
				     FLAG_FALSE;
}

bool pci_lacks_discovery_table(const char *root)
{
	enum flag has_table = FLAG_UNKNOWN;

	visit_devices(root, look_for_discovery_table, &has_table);
	return has_table == FLAG_FALSE;
}

"""25 dataclasses."""

from dataclasses import dataclass, field


@dataclass
class Account:
    id: int
    account_name: str = ""
    tags: list[str] = field(default_factory=list)


@dataclass
class Address:
    id: int
    address_name: str = ""
    tags: list[str] = field(default_factory=list)


@dataclass
class Budget:
    id: int
    budget_name: str = ""
    tags: list[str] = field(default_factory=list)


@dataclass
class Campaign:
    id: int
    campaign_name: str = ""
    tags: list[str] = field(default_factory=list)


@dataclass
class Contact:
    id: int
    contact_name: str = ""
    tags: list[str] = field(default_factory=list)


@dataclass
class Contract:
    id: int
    contract_name: str = ""
    tags: list[str] = field(default_factory=list)


@dataclass
class Coupon:
    id: int
    coupon_name: str = ""
    tags: list[str] = field(default_factory=list)


@dataclass
class Customer:
    id: int
    customer_name: str = ""
    tags: list[str] = field(default_factory=list)


@dataclass
class Delivery:
    id: int
    delivery_name: str = ""
    tags: list[str] = field(default_factory=list)


@dataclass
class Discount:
    id: int
    discount_name: str = ""
    tags: list[str] = field(default_factory=list)


@dataclass
class Employee:
    id: int
    employee_name: str = ""
    tags: list[str] = field(default_factory=list)


@dataclass
class Invoice:
    id: int
    invoice_name: str = ""
    tags: list[str] = field(default_factory=list)


@dataclass
class Ledger:
    id: int
    ledger_name: str = ""
    tags: list[str] = field(default_factory=list)


@dataclass
class Meeting:
    id: int
    meeting_name: str = ""
    tags: list[str] = field(default_factory=list)


@dataclass
class Order:
    id: int
    order_name: str = ""
    tags: list[str] = field(default_factory=list)


@dataclass
class Payment:
    id: int
    payment_name: str = ""
    tags: list[str] = field(default_factory=list)


@dataclass
class Product:
    id: int
    product_name: str = ""
    tags: list[str] = field(default_factory=list)


@dataclass
class Project:
    id: int
    project_name: str = ""
    tags: list[str] = field(default_factory=list)


@dataclass
class Quote:
    id: int
    quote_name: str = ""
    tags: list[str] = field(default_factory=list)


@dataclass
class Refund:
    id: int
    refund_name: str = ""
    tags: list[str] = field(default_factory=list)


@dataclass
class Report:
    id: int
    report_name: str = ""
    tags: list[str] = field(default_factory=list)


@dataclass
class Shipment:
    id: int
    shipment_name: str = ""
    tags: list[str] = field(default_factory=list)


@dataclass
class Supplier:
    id: int
    supplier_name: str = ""
    tags: list[str] = field(default_factory=list)


@dataclass
class Task:
    id: int
    task_name: str = ""
    tags: list[str] = field(default_factory=list)


@dataclass
class Ticket:
    id: int
    ticket_name: str = ""
    tags: list[str] = field(default_factory=list)
